# Only the fields that we read and that every distribution has. Never mix with a real driver.
string name
string state
string[] claimed_interfaces
