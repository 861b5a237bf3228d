-- An alert channel can cover groups, which it lists as JSON.

-- +goose Up
ALTER TABLE belfry_alert_channels ADD job_groups TEXT;
