"""pyarrow loads pandas wherever it is installed. That is slow, and files never need it."""


class WithoutPandas:
    """For `sys.meta_path`. None in `sys.modules` would not do: pyarrow takes it for the module."""

    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("This fourfold process does without pandas.", name=name)
