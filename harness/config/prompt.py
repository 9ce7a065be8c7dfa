"""The `prompt` of a benchmark: how a language model is asked about an item."""

from typing import Annotated, Literal, Self

from jinja2 import StrictUndefined, TemplateSyntaxError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from pydantic import AfterValidator, Field, NonNegativeInt, PositiveInt, model_validator

from harness.config.fields import Names, Section

JINJA = ImmutableSandboxedEnvironment(undefined=StrictUndefined, keep_trailing_newline=True)

LabelForm = Literal["index", "index_from_1", "letter", "text"]


def _compiles(source: str) -> str:
    try:
        JINJA.from_string(source)
    except TemplateSyntaxError as error:
        raise ValueError(f"is not a Jinja template: {error.message}.") from None
    return source


Template = Annotated[str, Field(min_length=1), AfterValidator(_compiles)]


class Prompt(Section):
    """With `choices`, the likeliest is the answer. Otherwise the model writes one, greedily."""

    text: Template
    """A Jinja template of the input columns."""
    shots: Annotated[NonNegativeInt, Field(le=1000)] = 0
    """Examples from `train`, drawn afresh for each item."""

    choices: str | tuple[Template, ...] | None = None
    """The column that lists each item's choices, or a template for each choice."""
    label_is: LabelForm | None = None
    """How a label names the right choice. The default is the one way that fits every label."""
    normalize: bool = False
    """Divide each choice's log-likelihood by its length, as lm-eval's `acc_norm` does."""

    until: Names = ("\n\n",)
    """Texts at which the answer ends."""
    max_tokens: PositiveInt = 256
    target: Template | None = None
    """The answer that an example shows. The default is its label."""

    @model_validator(mode="after")
    def _one_way_to_ask(self) -> Self:
        chooses = self.choices is not None
        unused = {"until", "max_tokens", "target"} if chooses else {"label_is", "normalize"}
        if given := sorted(unused & self.model_fields_set):
            raise ValueError(
                f"`{given[0]}` has no use {'with' if chooses else 'without'} `choices`."
            )
        if isinstance(self.choices, tuple) and len(self.choices) < 2:
            raise ValueError("choices: list at least two, or name the column that lists them.")
        if "" in self.until:
            raise ValueError("until: an empty text would end every answer at once. Remove it.")
        return self
