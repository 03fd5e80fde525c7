from tests.app.fixtures import *  # noqa: F403
