"""Gets a new user going: a first configuration, and a look at the machine."""
