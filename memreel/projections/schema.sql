-- The projected tables. Every time is UTC; every seq is within its user's stream.

create table users (
    user_id text,
    seq bigint,                     -- the position: the last event that these tables hold
    hash text,
    recorded_at timestamp,
    pending_turns bigint,           -- recorded, and not yet summarised
    open_requests bigint,           -- flushes and sleeps under way
    unslept boolean,
    rejected_inputs bigint,
    failed_steps bigint,
    last_problem text,
    llm_calls bigint,
    prompt_tokens bigint,
    completion_tokens bigint
);

create table events (
    user_id text,
    seq bigint,
    type text,
    "at" timestamp,
    recorded_at timestamp,
    causes bigint[],
    data json                       -- null where it holds text or vectors
);

create table turns (
    user_id text,
    seq bigint,
    id text,
    session_id text,
    role text,
    speaker text,
    said_at timestamp,
    utc_offset_minutes integer,
    content text,
    compressed text,
    metadata json,
    stage text,
    segment bigint,
    forgotten boolean,
    scope text,
    expired boolean                 -- retention took its words
);

create table segments (
    user_id text,
    seq bigint,
    topic text,
    turn_ids text[],
    reason text
);

create table memories (
    user_id text,
    seq bigint,
    id text,
    text text,
    topic text,
    speaker text,
    role text,
    session_id text,
    metadata json,
    turn_ids text[],
    said_at timestamp,
    valid_from timestamp,
    valid_until timestamp,
    status text,
    layer text,
    pinned boolean,
    superseded_by text,
    merged_into text,
    sources text[],
    kept_apart_from text[],
    awaits text,
    recalled_at timestamp[],
    salience double,
    importance double,
    anchor_strength double,
    anchored_at timestamp,
    decay_rate double,
    decay_shape double,
    linked_to text[],               -- later memories that probably update it
    scope text,
    voice text,                     -- its reading, from here on; null until it has been read
    category text,
    confidence double,
    about text,
    change double,
    lasting double,
    legible boolean
);

create table conflicts (
    user_id text,
    seq bigint,
    decided_at timestamp,
    older text,
    newer text,
    relation text,
    superseded boolean,
    rule text,
    evidence json,
    decided_by text
);

create table recalls (
    user_id text,
    seq bigint,
    asked_at timestamp,
    query text,
    hit_ids text[],
    read_seq bigint
);

-- select text, strength(m, timestamp '2026-01-01') from memories m
create or replace macro strength(memory, moment) as memory.anchor_strength * exp(
    -memory.decay_rate
    * (greatest(epoch(moment) - epoch(memory.anchored_at), 0) / 86400) ^ memory.decay_shape
);
