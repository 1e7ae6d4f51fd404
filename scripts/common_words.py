"""Count how common each word is in programmers' writing, for reminders/common_words.txt.

    python -m scripts.common_words GIT_FOLDER... > tui/recall/reminders/common_words.txt

It reads each repository's Markdown paragraphs and commit messages. A word's share of those texts is
averaged over the repositories without the tenth that use it most, so no project's jargon counts.
"""

import math
import random
import re
import subprocess
import sys
from collections import Counter, defaultdict

from recall.reminders.rarity import RAREST
from recall.text.terms import stems

TEXTS_OF_EACH = 1_500
FILES_OF_EACH = 60


def git(repository: str, *arguments: str, given: str = "") -> str:
    command = ["git", "-C", repository, *arguments]
    done = subprocess.run(command, input=given.encode(), capture_output=True, check=False)
    return done.stdout.decode(errors="replace")


def texts_of(repository: str) -> list[str]:
    chance = random.Random(0)
    rows = git(repository, "ls-tree", "-r", "HEAD").splitlines()
    blobs = [row.split()[2] for row in rows if row.endswith(".md")]
    chosen = "\n".join(chance.sample(blobs, min(len(blobs), FILES_OF_EACH)))
    paragraphs = git(repository, "cat-file", "--batch=", given=chosen).split("\n\n")
    messages = git(repository, "log", "-500", "--no-merges", "--format=%B%x00").split("\0")
    texts = [text[:600] for text in (*paragraphs, *messages) if len(text.split()) >= 8]
    return chance.sample(texts, min(len(texts), TEXTS_OF_EACH))


def main() -> None:
    repositories = [texts for name in sys.argv[1:] if len(texts := texts_of(name)) >= 150]
    shares: defaultdict[str, list[float]] = defaultdict(list)
    for texts in repositories:
        for term, count in Counter(term for text in texts for term in set(stems(text))).items():
            shares[term].append(count / len(texts))
    by_bits = defaultdict(list)
    for term, found in sorted(shares.items()):
        share = sum(sorted(found)[: -(len(repositories) // 10)]) / len(repositories)
        is_word = re.fullmatch(r"[a-z][a-z0-9]+|\d{3,}", term)
        if is_word and share and (bits := round(-math.log2(share))) < RAREST:
            by_bits[bits].append(term)
    for bits, terms in sorted(by_bits.items()):
        for start in range(0, len(terms), 12):
            print(bits, *terms[start : start + 12])
    print(f"Counted in {len(repositories)} repositories.", file=sys.stderr)


if __name__ == "__main__":
    main()
