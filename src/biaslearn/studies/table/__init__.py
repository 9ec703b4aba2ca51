"""`compare` (`kind: table`): does sharing help on a user's own table?"""

# A batch's key has a digest of the parsed table in place of these packages' source.
READER = ("biaslearn.data.reading", "biaslearn.data.problem", "biaslearn.data.options")
