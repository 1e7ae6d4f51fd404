"""Mirroring other tools' memory into the store. Their files are only ever read.

`run` chooses the sources, `follow` ties entries to the places where their texts are now, and
`pipeline` takes each source through four stages:

    read    the changed files become plain records
    match   each record is paired with what the store holds for it
    plan    a pure function turns the pairs into a list of changes
    apply   one function writes that list

Afterwards `derive` outlines, ranks and tags them.
"""
