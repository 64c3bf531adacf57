"""The one error that a user can cause."""


class InputError(ValueError):
    """A request that cannot be met. Its one line names the input, the cause and the remedy.

    Attributes
    ----------
    subject
        The input at fault, such as "window" or "source 2", if the line starts with one.
    problem
        The rest of the line. A caller that knows the subject by another name can put that first.
    """

    def __init__(self, problem: str, subject: str | None = None) -> None:
        super().__init__(f"{subject} {problem}" if subject else problem)
        self.problem, self.subject = problem, subject
