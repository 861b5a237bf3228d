-- People who sign in through an OpenID Connect provider, and the mappings from their claims to grants.

-- +goose Up
CREATE TABLE belfry_identities (
    user_id       INTEGER NOT NULL PRIMARY KEY REFERENCES belfry_users (id) ON DELETE CASCADE,
    hash          TEXT    NOT NULL, -- Of the issuer and the subject, so that no collation takes two for one.
    issuer        TEXT    NOT NULL,
    subject       TEXT    NOT NULL,
    tokens_end_at INTEGER NOT NULL
);
CREATE UNIQUE INDEX identities_by_hash ON belfry_identities (hash);

CREATE TABLE belfry_claim_mappings (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    claim       TEXT    NOT NULL,
    value       TEXT    NOT NULL,
    role        TEXT    NOT NULL,
    group_names TEXT    NOT NULL, -- One a line. None is all groups.
    version     INTEGER NOT NULL
);

-- The mappings that each person matched at their latest sign-in.
CREATE TABLE belfry_claim_matches (
    user_id    INTEGER NOT NULL REFERENCES belfry_users (id) ON DELETE CASCADE,
    mapping_id INTEGER NOT NULL REFERENCES belfry_claim_mappings (id) ON DELETE CASCADE,
    PRIMARY KEY (user_id, mapping_id)
);
CREATE INDEX claim_matches_by_mapping ON belfry_claim_matches (mapping_id);

CREATE TABLE belfry_used_states (
    hash       TEXT    NOT NULL PRIMARY KEY,
    expires_at INTEGER NOT NULL
);

CREATE TABLE belfry_sign_in_links (
    user_id    INTEGER NOT NULL PRIMARY KEY REFERENCES belfry_users (id) ON DELETE CASCADE,
    hash       TEXT    NOT NULL,
    expires_at INTEGER NOT NULL
);

ALTER TABLE belfry_sign_ins ADD ends_at INTEGER NOT NULL DEFAULT 0;
