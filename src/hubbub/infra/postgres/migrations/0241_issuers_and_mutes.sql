-- The admin who made a link. It is good only while they stay one.
ALTER TABLE tickets ADD issuer_id bigint;

ALTER TABLE roles DROP CONSTRAINT roles_role_check;
ALTER TABLE roles ADD CONSTRAINT roles_role_check CHECK (role IN ('moderator', 'approved', 'banned', 'muted'));
