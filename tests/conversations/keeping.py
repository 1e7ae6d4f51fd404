"""Putting conversations into the home, syncing, and reading what was kept."""

from recall.model.progress import Progress
from recall.model.view import View
from recall.workspace import conversation_sync, conversations
from tests.conversations import homes


class Kept:
    """Conversations in the throwaway home, and what recall keeps of them."""

    def __init__(self, workspace, home, folder):
        self.workspace, self.home, self.folder = workspace, home, folder

    def put(self, steps, number=1, name="claude", folder=None, **options):
        session = self.id(number)
        return homes.put(self.home, name, folder or self.folder, steps, session, **options)

    @staticmethod
    def id(number):
        return f"{number:08x}-1111-4222-8333-444455556666"

    def sync(self):
        return conversation_sync.accept(self.workspace, Progress())

    def get(self, number=1):
        return conversations.get(self.workspace, self.id(number))

    def messages(self, number=1):
        whole = conversations.read(self.workspace, self.get(number))
        return [message for turn in whole.turns for message in turn]

    def texts(self, number=1):
        return [message.text for message in self.messages(number) if not message.is_tool_call]

    def hits(self, query, **view):
        results = conversations.search(self.workspace, View(query, **view))
        return conversations.hits(self.workspace, results, 0, 100)

    def find(self, query, **view):
        return [int(hit.conversation.id[:8], 16) for hit in self.hits(query, **view)]
