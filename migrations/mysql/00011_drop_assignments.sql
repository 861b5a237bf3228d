-- +goose Up
DROP TABLE IF EXISTS belfry_assignments;
