-- MySQL widens belfry_jobs.policy in this step. In SQLite that column has always been TEXT.

-- +goose Up
SELECT 1;
