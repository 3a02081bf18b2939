//! Turns the chunks of a brickyard source into bordered pages, within a RAM budget.
