from apply.conftest import model  # noqa: F401
