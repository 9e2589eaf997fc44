-- Format version 1: resident memory. Sizes are in units of 1,024 bytes. See docs/memory.md.

-- One process's resident memory at one moment. The six parts add up to `rss_kb`.
--   swap_kb, rss_kb: what is swapped out, and what is resident
--   stack_kb, file_kb, shared_kb, anonymous_kb, tare_kb: in the mappings of each `kind` of
--     `smaps_mapping`
CREATE TABLE memory_snapshot (
    id INTEGER PRIMARY KEY,
    process_id INTEGER NOT NULL REFERENCES os_process,
    ts INTEGER NOT NULL,
    reason TEXT NOT NULL,        -- 'interval', 'peak', 'exit', 'end' (of the recording) or 'import'
    mappings INTEGER NOT NULL,   -- that the process had, whether or not they have rows
    watermark_kb INTEGER,        -- the most that the kernel had seen resident by then
    swap_kb INTEGER NOT NULL,
    hugetlb_kb INTEGER NOT NULL, -- reserved huge pages, which the kernel leaves out of `rss_kb`
    rss_kb INTEGER NOT NULL,
    heap_kb INTEGER NOT NULL,    -- the allocator's: live blocks and slack
    stack_kb INTEGER NOT NULL,
    file_kb INTEGER NOT NULL,
    shared_kb INTEGER NOT NULL,
    anonymous_kb INTEGER NOT NULL,
    tare_kb INTEGER NOT NULL,
    live_kb INTEGER,             -- the part of `heap_kb` in live blocks; NULL if they are not known
    live_is_estimate INTEGER NOT NULL, -- from sampled blocks
    live_is_partial INTEGER NOT NULL   -- it lacks the blocks from before a fork, or the recording
);

-- One mapping in one snapshot, with each line that /proc/PID/smaps has for it. A line that the
-- kernel or the imported file lacks is NULL. Not every snapshot has these rows.
--   file_name, module_*: as a Perfetto trace has them
--   start_address, end_address, file_offset, inode: from the mapping's first line
--   vm_flags, *_kb, thp_eligible, protection_key: the kernel's line of this name
CREATE TABLE smaps_mapping (
    id INTEGER PRIMARY KEY,      -- and that of its row in profiler_smaps
    snapshot_id INTEGER NOT NULL REFERENCES memory_snapshot,
    kind TEXT NOT NULL,          -- 'heap', 'stack', 'file', 'shared', 'anonymous' or 'tare'
    mappings INTEGER NOT NULL,   -- 1, but for a row that sums the smallest of very many
    path TEXT,                   -- '' if anonymous
    file_name TEXT,
    start_address INTEGER NOT NULL,
    end_address INTEGER,
    permissions TEXT,            -- 'rw-p'
    protection_flags INTEGER NOT NULL, -- 4 read, 2 write, 1 execute, 128 shared
    file_offset INTEGER,
    device TEXT,                 -- 'fe:00'
    inode INTEGER,
    module_timestamp INTEGER NOT NULL,
    module_debugid TEXT,
    module_debug_path TEXT,
    vm_flags TEXT,
    other_lines TEXT,            -- those that this tare has no column for, as the kernel wrote them
    size_kb INTEGER,
    rss_kb INTEGER,
    pss_kb INTEGER,
    pss_dirty_kb INTEGER,
    shared_clean_kb INTEGER,
    shared_dirty_kb INTEGER,
    private_clean_kb INTEGER,
    private_dirty_kb INTEGER,
    referenced_kb INTEGER,
    anonymous_kb INTEGER,
    ksm_kb INTEGER,
    lazy_free_kb INTEGER,
    anon_huge_pages_kb INTEGER,
    shmem_pmd_mapped_kb INTEGER,
    file_pmd_mapped_kb INTEGER,
    shared_hugetlb_kb INTEGER,
    private_hugetlb_kb INTEGER,
    swap_kb INTEGER,
    swap_pss_kb INTEGER,
    locked_kb INTEGER,
    kernel_page_size_kb INTEGER,
    mmu_page_size_kb INTEGER,
    thp_eligible INTEGER,
    protection_key INTEGER
);

-- Each `smaps_mapping`, with Perfetto v25's columns.
--   *_kb: the kernel's line of this name, or 0; proportional is its Pss
CREATE VIEW profiler_smaps AS
SELECT m.id, 'profiler_smaps' AS type, s.process_id AS upid, s.ts, path,
       coalesce(size_kb, 0) AS size_kb,
       coalesce(private_dirty_kb, 0) AS private_dirty_kb,
       coalesce(m.swap_kb, 0) AS swap_kb,
       file_name, start_address, module_timestamp, module_debugid, module_debug_path,
       protection_flags,
       coalesce(private_clean_kb, 0) AS private_clean_resident_kb,
       coalesce(shared_dirty_kb, 0) AS shared_dirty_resident_kb,
       coalesce(shared_clean_kb, 0) AS shared_clean_resident_kb,
       coalesce(locked_kb, 0) AS locked_kb,
       coalesce(pss_kb, 0) AS proportional_resident_kb
FROM smaps_mapping m CROSS JOIN memory_snapshot s ON s.id = m.snapshot_id;
