"""`recall inspect`: what each agent loads in a folder, and what is wrong with it.

`listing` turns the agents' table of what they load into rows. `imports`, `indexes`, `rules`,
`unread` and `repeats` each find one family of problems, and `run` puts the two together.
"""
