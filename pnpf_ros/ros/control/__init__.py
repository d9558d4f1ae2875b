"""The nodes that move the arm, guard it, and record how."""
