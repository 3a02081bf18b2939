//! The GPU page cache of brickyard: atlas, page table and feedback.
