# One machine. biaslearn prints its own progress.
quiet: [rules, host, reason, progress]
