-- +goose Up
CREATE TABLE exchanges (
    key      TEXT PRIMARY KEY,
    model    TEXT NOT NULL,
    saved    TEXT NOT NULL,
    exchange TEXT NOT NULL
);
