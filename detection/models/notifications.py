"""Who is told of alarms, and what they have been sent."""
