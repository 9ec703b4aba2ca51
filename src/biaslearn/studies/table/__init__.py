"""`compare` (`kind: table`): does sharing help on a user's own table?

It flows one way, and each step takes the record that the step before it returns:

    request.read_request   the config and the table    ->  Request
    plan.plan              Request                     ->  batches, each of which holds a `Work`
    train.train_batch      Work                        ->  Result
    choosing.choose        the Results                 ->  Choices
    scoring.score          Choices                     ->  Evidence, stored as evidence.json
    saving.save            Choices                     ->  model.npz
    report.write_report    Evidence                    ->  Outcome, the tables and the page
"""

# A batch's key has a digest of the parsed table in place of these packages' source.
READER = tuple(f"biaslearn.data.{name}" for name in ("reading", "problem", "dependence", "options"))
