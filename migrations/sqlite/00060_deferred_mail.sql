-- An email channel lists, as JSON, the recipients whom its server has refused for the time being, and says when to try one again.

-- +goose Up
ALTER TABLE belfry_alert_channels ADD deferrals TEXT;
ALTER TABLE belfry_alert_channels ADD resend_at INTEGER NOT NULL DEFAULT 0;
