-- People who sign in through an OpenID Connect provider, and the mappings from their claims to grants.

-- +goose Up
CREATE TABLE IF NOT EXISTS belfry_identities (
    user_id       BIGINT   NOT NULL PRIMARY KEY,
    hash          CHAR(64) NOT NULL, -- Of the issuer and the subject, so that no collation takes two for one.
    issuer        TEXT     NOT NULL,
    subject       TEXT     NOT NULL,
    tokens_end_at BIGINT   NOT NULL,
    UNIQUE KEY identities_by_hash (hash),
    FOREIGN KEY (user_id) REFERENCES belfry_users (id) ON DELETE CASCADE
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS belfry_claim_mappings (
    id          BIGINT       NOT NULL AUTO_INCREMENT PRIMARY KEY,
    claim       VARCHAR(255) NOT NULL,
    value       VARCHAR(255) NOT NULL,
    role        VARCHAR(128) NOT NULL,
    group_names MEDIUMTEXT   NOT NULL, -- One a line. None is all groups.
    version     INT          NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- The mappings that each person matched at their latest sign-in.
CREATE TABLE IF NOT EXISTS belfry_claim_matches (
    user_id    BIGINT NOT NULL,
    mapping_id BIGINT NOT NULL,
    PRIMARY KEY (user_id, mapping_id),
    KEY claim_matches_by_mapping (mapping_id),
    FOREIGN KEY (user_id) REFERENCES belfry_users (id) ON DELETE CASCADE,
    FOREIGN KEY (mapping_id) REFERENCES belfry_claim_mappings (id) ON DELETE CASCADE
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS belfry_used_states (
    hash       CHAR(64) NOT NULL PRIMARY KEY,
    expires_at BIGINT   NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS belfry_sign_in_links (
    user_id    BIGINT   NOT NULL PRIMARY KEY,
    hash       CHAR(64) NOT NULL,
    expires_at BIGINT   NOT NULL,
    FOREIGN KEY (user_id) REFERENCES belfry_users (id) ON DELETE CASCADE
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- MySQL has no ADD COLUMN IF NOT EXISTS.
SET @change = IF(
    EXISTS (SELECT 1 FROM information_schema.columns
            WHERE table_schema = DATABASE() AND table_name = 'belfry_sign_ins' AND column_name = 'ends_at'),
    'DO 0',
    'ALTER TABLE belfry_sign_ins ADD ends_at BIGINT NOT NULL DEFAULT 0');
PREPARE change_sign_ins FROM @change;
EXECUTE change_sign_ins;
DEALLOCATE PREPARE change_sign_ins;
