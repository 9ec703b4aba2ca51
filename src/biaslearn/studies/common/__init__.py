"""What several kinds of study share: claims, their rules, and the skeleton of a report."""
