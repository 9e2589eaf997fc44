-- Format version 1: causal experiments. A column that rocprofiler-systems has in experiments.json
-- has its name; nested lists are JSON text. What an input lacks is NULL. Times are nanoseconds. See
-- docs/causal-files.md.
--   selection: what is made faster: a function, FILE:LINE, a stage or a wait
--   selection_kind: 'function', 'line', 'stage' or 'wait'
--   with_callees: 1 if all that the selection calls is made faster too
--   method: 'dilation' or 'delay'
--   address, load_address: of the code, and of its binary
--   func, dfunc: the function's symbol, and that demangled
--   file, line: its place in the source
--   inlines: [{func, file, line}], from the inside out
--   dwarf_info, dlinfo: as an imported file has it

-- One run of a program under experiments. An imported file may hold many.
--   startup_time, runtime: when it started, and how long it ran
CREATE TABLE causal_run (
    id INTEGER PRIMARY KEY,
    source_id INTEGER NOT NULL REFERENCES source, -- the first, if it repeats a command
    startup_time INTEGER,
    runtime INTEGER,
    cpu_ns INTEGER,                             -- what the candidates' cpu_ns are shares of
    build TEXT,                                 -- equal for runs of the same binaries
    stop_reason TEXT                            -- a sentence on why experimenting stopped
);

-- One experiment. With no selection it is a baseline (virtual_speedup 0), or a control in which all
-- is dilated.
--   start_time, end_time: the ends of what was measured
--   address_low, address_high: the range of its code, less `load_address`
CREATE TABLE causal_experiment (
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL REFERENCES causal_run,
    "index" INTEGER,                            -- within its run, from 1
    method TEXT NOT NULL,                       -- 'dilation' or 'delay'
    round INTEGER,                              -- those of one run and round are compared
    virtual_speedup INTEGER NOT NULL,           -- percent
    selection TEXT,
    selection_kind TEXT,                        -- 'function', 'line', 'stage' or 'wait'
    with_callees INTEGER,
    settle_ns INTEGER,                          -- in force for this long before start_time
    is_irregular INTEGER,                       -- its units took far more or less work than usual
    is_superseded INTEGER NOT NULL DEFAULT 0,   -- it ended before a queue had drained, and is unused
    sampling_period INTEGER,                    -- the CPU time between ticks
    start_time INTEGER,
    end_time INTEGER,
    experiment_time INTEGER,                    -- elapsed
    batch_size INTEGER,                         -- the ticks that are handled together
    duration INTEGER,                           -- elapsed, less total_delay
    scaling_factor REAL,                        -- the dilation, or what an imported file has
    selected INTEGER,                           -- samples that hit the selection
    sample_delay INTEGER,                       -- the delay that one hit causes
    delay_scaling REAL,                         -- virtual_speedup as a fraction
    total_delay INTEGER,                        -- all that was inserted in the experiment
    global_delay INTEGER,                       -- since the run began
    address INTEGER,
    symbol_address INTEGER,                     -- of the selected function
    address_low INTEGER,
    address_high INTEGER,
    load_address INTEGER,
    func TEXT,
    dfunc TEXT,
    file TEXT,
    line INTEGER,
    inlines TEXT,
    dwarf_info TEXT
);

-- One progress point in one experiment.
--   name, hash: of the point; the hash is an imported file's
--   *_at_start, *_at_end: the point's running counts at the ends of the experiment
CREATE TABLE causal_progress (
    experiment_id INTEGER NOT NULL REFERENCES causal_experiment,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,                         -- 'throughput' or 'latency'
    hash INTEGER,
    window_ns INTEGER,                          -- the time measured; for delays, virtual time
    delta INTEGER,                              -- visits in the window
    arrival INTEGER,                            -- requests that began in it
    departure INTEGER,                          -- and that ended
    in_flight_ns INTEGER,                       -- the integral over it of the requests in flight
    difference INTEGER,                         -- imported: the requests in flight at its end
    visits_at_start INTEGER,
    visits_at_end INTEGER,
    arrivals_at_start INTEGER,
    arrivals_at_end INTEGER,
    departures_at_start INTEGER,
    departures_at_end INTEGER
);
CREATE INDEX causal_progress_by_experiment ON causal_progress (experiment_id);

-- What a run could have selected, whether it did or not.
--   cpu_ns, wait_ns: the time that was sampled in it, on a CPU and off
CREATE TABLE causal_candidate (
    run_id INTEGER NOT NULL REFERENCES causal_run,
    selection TEXT NOT NULL,
    selection_kind TEXT NOT NULL,
    with_callees INTEGER NOT NULL,
    file TEXT,
    line INTEGER,
    cpu_ns INTEGER,
    wait_ns INTEGER,
    presence REAL NOT NULL,                     -- the share of the run in phases where it runs
    PRIMARY KEY (run_id, selection, selection_kind, with_callees)
);

-- A run's samples at one address. The names are those of the most deeply inlined function.
CREATE TABLE causal_sample (
    run_id INTEGER NOT NULL REFERENCES causal_run,
    count INTEGER NOT NULL,                     -- how many
    location TEXT NOT NULL,                     -- file:line, or else the function
    address INTEGER,
    load_address INTEGER,
    func TEXT,
    dfunc TEXT,
    file TEXT,
    line INTEGER,
    inlines TEXT,                               -- [{func, file, line}], from the inside out
    dwarf_info TEXT,
    dlinfo TEXT
);
CREATE INDEX causal_sample_by_run ON causal_sample (run_id);

-- What making one selection faster would gain, at one point and speedup. It is worked out from all
-- experiments whenever some are added. Speedups are in percent.
--   method: 'dilation', 'delay' or 'replay'
--   low, high: the 95% interval; NULL with too few experiments
CREATE TABLE causal_prediction (
    progress_point TEXT NOT NULL,               -- its name
    kind TEXT NOT NULL,                         -- 'throughput' or 'latency'
    selection TEXT NOT NULL,
    method TEXT NOT NULL,
    experiments INTEGER NOT NULL,               -- how many it rests on
    virtual_speedup INTEGER NOT NULL,           -- the share of the selection's time that goes
    program_speedup REAL NOT NULL,              -- the share of time per unit, or of latency, saved
    low REAL,
    high REAL,
    selection_kind TEXT,
    with_callees INTEGER
);
