"""The format of a day file. What users have stored must open in every later release: only ever add to it."""

VERSION = 1
APPLICATION_ID = int.from_bytes(b"HyTo")

SCHEMA = f"""
CREATE TABLE IF NOT EXISTS runs (
    id INTEGER PRIMARY KEY,
    run TEXT NOT NULL UNIQUE,
    stream TEXT NOT NULL,
    settings TEXT NOT NULL,
    recorded REAL NOT NULL,
    start_s REAL NOT NULL,
    end_s REAL NOT NULL,
    start_utc REAL,
    end_utc REAL
);
CREATE TABLE IF NOT EXISTS recordings (
    run_id INTEGER NOT NULL REFERENCES runs,
    path TEXT NOT NULL,
    start_s REAL NOT NULL,
    end_s REAL NOT NULL,
    audio_s REAL NOT NULL,
    PRIMARY KEY (run_id, start_s)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS detections (
    run_id INTEGER NOT NULL REFERENCES runs,
    start_s REAL NOT NULL,
    end_s REAL NOT NULL,
    frequency_hz REAL NOT NULL,
    level_db REAL,
    level_db_re_1upa REAL,
    snr_db REAL,
    track INTEGER NOT NULL,
    method TEXT,
    utc REAL,
    family INTEGER,
    fundamental_hz REAL,
    bearing_deg REAL,
    elevation_deg REAL,
    ambiguity TEXT,
    PRIMARY KEY (run_id, end_s, track)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS tracks (
    run_id INTEGER NOT NULL REFERENCES runs,
    track INTEGER NOT NULL,
    start_s REAL NOT NULL,
    end_s REAL NOT NULL,
    start_utc REAL,
    end_utc REAL,
    detections INTEGER NOT NULL,
    frequency_hz REAL NOT NULL,
    low_hz REAL NOT NULL,
    high_hz REAL NOT NULL,
    peak_s REAL,
    level_db REAL,
    level_db_re_1upa REAL,
    snr_db REAL,
    method TEXT,
    family INTEGER,
    fundamental_hz REAL,
    bearing_deg REAL,
    elevation_deg REAL,
    PRIMARY KEY (run_id, track)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS events (
    run_id INTEGER NOT NULL REFERENCES runs,
    event TEXT NOT NULL,
    start_s REAL NOT NULL,
    end_s REAL NOT NULL,
    utc REAL,
    details TEXT NOT NULL,
    UNIQUE (run_id, event, start_s, details)
);
CREATE TABLE IF NOT EXISTS waterfalls (
    run_id INTEGER NOT NULL REFERENCES runs,
    kind TEXT NOT NULL,
    slot_s REAL NOT NULL,
    start_s REAL NOT NULL,
    end_s REAL NOT NULL,
    utc REAL,
    details TEXT NOT NULL,
    step_db REAL NOT NULL,
    levels BLOB NOT NULL,
    UNIQUE (run_id, kind, slot_s)
);
CREATE VIEW IF NOT EXISTS gaps AS SELECT run_id, start_s, end_s, utc FROM events WHERE event = 'gap';
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
"""
