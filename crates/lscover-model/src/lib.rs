//! Typed columns to guaranteed intervals: formulas, designs, checks and saved models.
