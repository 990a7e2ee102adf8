"""The vector env's view of its games' prompts."""


class PromptAccess:
    pass
