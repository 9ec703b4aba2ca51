"""`compare` (`kind: table`): does sharing help on a user's own table?"""
