//! What a pilot share of the rows chooses: features, penalty, response map and spread.
