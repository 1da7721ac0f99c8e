"""Why a run failed: findings, answers by experiment, hunts and cases."""
