def with_word(dataset):
    return dataset.map(lambda row: {"word": row["choices"][row["answer"]]})
