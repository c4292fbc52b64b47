"""A keyring of the tests' own."""

from keyring.backend import KeyringBackend


class Memory(KeyringBackend):
    """It has no priority, so keyring never chooses it by itself."""

    def __init__(self):
        self.kept, self.locked = {}, False

    def get_password(self, service, username):
        if self.locked:
            raise RuntimeError(f"cannot open {self.kept}")
        return self.kept.get((service, username))

    def set_password(self, service, username, password):
        self.kept[service, username] = password

    def delete_password(self, service, username):
        del self.kept[service, username]
