//! Decides which pages brickyard loads and evicts.
