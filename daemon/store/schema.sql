-- Version 1 of the store. Times are seconds since 1970, or ISO 8601 where they are only shown.

CREATE TABLE settings (name TEXT PRIMARY KEY, value) WITHOUT ROWID;

CREATE TABLE users (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    folded TEXT,                -- the name whatever its case; null once it is free again
    shape TEXT,                 -- the name as it looks
    password TEXT,
    level REAL,
    watchable INTEGER NOT NULL,
    last_seen REAL,
    last_origin TEXT,
    visited INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX users_by_folded ON users (folded);
CREATE INDEX users_by_shape ON users (shape);
CREATE INDEX users_passing ON users (id) WHERE kind = 'passing' AND folded IS NOT NULL;
CREATE INDEX users_owner ON users (id) WHERE kind = 'owner';

-- The setting 'names' counts the users who hold a name.
INSERT INTO settings VALUES ('names', 0);
CREATE TRIGGER name_taken AFTER INSERT ON users WHEN new.folded IS NOT NULL BEGIN
    UPDATE settings SET value = value + 1 WHERE name = 'names';
END;
CREATE TRIGGER name_changed AFTER UPDATE ON users
WHEN (old.folded IS NULL) != (new.folded IS NULL) BEGIN
    UPDATE settings SET value = value + iif(new.folded IS NULL, -1, 1) WHERE name = 'names';
END;

-- Which secrets each station has proved, by their fingerprints.
CREATE TABLE proofs (user TEXT, secret BLOB, PRIMARY KEY (user, secret)) WITHOUT ROWID;
CREATE TABLE addresses (address TEXT PRIMARY KEY, station TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE ignores (user TEXT, other TEXT, PRIMARY KEY (user, other)) WITHOUT ROWID;
CREATE TABLE blocks (entry TEXT NOT NULL UNIQUE);

CREATE TABLE games (
    serial INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    first TEXT NOT NULL,        -- the players' ids
    second TEXT NOT NULL,
    referee TEXT,
    opening BLOB NOT NULL,      -- JSON
    outbox BLOB NOT NULL,       -- JSON
    hash BLOB NOT NULL,         -- of the terms and the facts
    open INTEGER NOT NULL,
    cleared INTEGER NOT NULL,
    dispute TEXT,
    leaver INTEGER,
    spent_ms INTEGER NOT NULL,
    running_since REAL,
    due REAL,                   -- when a clock of days runs out
    opening_crc INTEGER,
    outbox_crc INTEGER,
    progress_crc INTEGER        -- of the columns from cleared to running_since
);
CREATE INDEX games_by_players ON games (first, second);
CREATE INDEX games_open_by_first ON games (first) WHERE open;
CREATE INDEX games_open_by_second ON games (second) WHERE open;
CREATE INDEX games_open_by_referee ON games (referee) WHERE open;
CREATE INDEX games_by_due ON games (due) WHERE due IS NOT NULL;

CREATE TABLE facts (
    game INTEGER,
    number INTEGER,
    kind TEXT NOT NULL,
    seat INTEGER,
    text TEXT NOT NULL,
    left_ms INTEGER,
    PRIMARY KEY (game, number)
) WITHOUT ROWID;

-- One row for each player of each game that counts. Points are 2 for a win and 1 for a draw.
CREATE TABLE results (
    user TEXT,
    opponent TEXT,
    serial INTEGER,
    game TEXT NOT NULL,
    level REAL,
    points INTEGER NOT NULL,
    ended REAL NOT NULL,
    PRIMARY KEY (user, opponent, serial)
) WITHOUT ROWID;
CREATE INDEX results_by_serial ON results (serial);

-- The sums of the results. The row whose game is '' covers all games, and has the latest rating.
CREATE TABLE scores (
    day INTEGER,                -- since 1970, or -1 for all time, whose rows have the ratings
    game TEXT,
    user TEXT,
    wins INTEGER NOT NULL,
    draws INTEGER NOT NULL,
    losses INTEGER NOT NULL,
    rating REAL,
    deviation REAL,
    volatility REAL,
    rated_at REAL,
    PRIMARY KEY (day, game, user)
) WITHOUT ROWID;
CREATE INDEX scores_by_place ON scores (day, game, wins DESC, draws DESC, losses);

CREATE TABLE challenges (
    sender TEXT,
    target TEXT,
    terms BLOB NOT NULL,        -- JSON
    sender_first INTEGER NOT NULL,
    UNIQUE (sender, target)
);
CREATE INDEX challenges_by_target ON challenges (target);

CREATE TABLE letters (
    serial INTEGER PRIMARY KEY AUTOINCREMENT,
    recipient TEXT NOT NULL,
    sender TEXT NOT NULL,       -- an id, for the bound on what one sender may leave
    sender_name TEXT NOT NULL,
    sent TEXT NOT NULL,
    text TEXT NOT NULL,
    new INTEGER NOT NULL
);
CREATE INDEX letters_by_recipient ON letters (recipient);

-- Chat that has not reached a user, and how much of a station's own has been read.
CREATE TABLE chats (
    user TEXT PRIMARY KEY,
    unsent BLOB NOT NULL,
    sent_stream BLOB NOT NULL,
    sent_count INTEGER NOT NULL,
    read_stream BLOB NOT NULL,
    read_count INTEGER NOT NULL
);

CREATE TABLE calls (
    serial INTEGER PRIMARY KEY AUTOINCREMENT,
    started TEXT NOT NULL,
    seconds REAL NOT NULL,
    peer BLOB NOT NULL,         -- JSON
    origin TEXT,
    reason TEXT                 -- null while the call is up
);
CREATE INDEX calls_up ON calls (serial) WHERE reason IS NULL;
CREATE TABLE call_games (call INTEGER, id TEXT, played BLOB NOT NULL, UNIQUE (call, id));
CREATE TABLE call_chat (call INTEGER NOT NULL, text TEXT NOT NULL);
CREATE INDEX call_chat_by_call ON call_chat (call);

PRAGMA user_version = 1;
