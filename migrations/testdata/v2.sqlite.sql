-- sqlite/00001_access.sql eb0bffb43020b8de23f578d389e0643c494712204e38f09e9d2abee19962ebe7
-- sqlite/00002_scheduler.sql 756ec481cb9fef44721fa0109d00c8402e68295e65173f0d876d02604acdc3ea
-- sqlite/00003_alerts.sql e2ae12afe879b3fcc8e56edad87dc378bca8c28459a95577295f294a99dae549
-- sqlite/00004_agents.sql 25407d8daa1fba42da43cebc762f7ad1166ba3ea1bfbc32c5b9825bb0686d4d9
-- sqlite/00005_installation.sql f04f54ab41f6084409eb2e78b0c030b48c67e8ba96cd2f674359d3438c33bbd9
-- sqlite/00006_fence.sql e1bd9705c319c38d94c3f3c6005446e53fa4472c85b2bcf96f9d09859bd77a41
-- sqlite/00007_compatibility.sql bb60130f74e753414c12228b9e388d24c0020aea180c28beeb80e8f47b3d35be
-- sqlite/00008_job_policy.sql 6c26523877a52c48a7751031a12f8cf264536a885fa85c916e120e23c1a1e310
-- sqlite/00009_incomplete_logs.sql ada8f61a1c9baee99450d21c851bb634f044066117972ebd6037817bfea89efd
-- sqlite/00010_queue.sql 979ad9e100b290c73dea822b84e01f043072e928bbac8622ed62945cd6ff52c4
-- sqlite/00011_drop_assignments.sql 9d62d7a6cae74a289764ef3cb688f0e880e94134b956ccae3d2e10cd11c6e5bb
-- sqlite/00012_version_secrets.sql fe888debc315bc7060bf93d2594f0df3552e08d14acdc5542a5769692d0b5936
-- sqlite/00013_unsealed.sql 2b4c85b556d2e92d103c875386abd5ab22e4bd6057d9de28f4604f9aacc14988
-- sqlite/00014_secrets.sql fb7a3bf8bba2e28944c232af8270fea3606215e7a3a0a84e9dcd74d905bec6f8
-- sqlite/00016_access_versions.sql b831cee5ce2ea8c0048e85187445bf065a0f9cf017a46819219cd3cc5b9fe500
-- sqlite/00017_run_with_params.sql 383e37c92b652f8de75cf9daacf411d9311aaa6e546f680f3c3ca21391a8d7bc
-- sqlite/00018_attempts_by_node.sql 8ed6ee74eda0467c4735e2b9c13d286906542d4d5b4e5a562e704a39ccf97ab5
-- sqlite/00019_audit_ids.sql bbcabf8c26b92b6bf88486f515d22a37aa7c141db6e2e46a73f3f371a70d9153
-- sqlite/00020_exit_codes.sql 99843836612cb3eebf54f05a0382f5229ac00dfe69c793cf0c05d66518c39d5e
-- sqlite/00021_alert_standings.sql 51a9ac823565dae0ee144576847d0127ff9c0265e32995fbd684a048126bd5dc
-- sqlite/00022_agent_extra_body.sql d8c5ecc69f49f231c13bd7da6d6af56d13f40298630acbca6f4f4e91dea04d86
-- sqlite/00023_calendars.sql bf9c6d4b348ea5751b745062a7bc9299188bde5dc597be29b72ac9cb9899a280
-- sqlite/00024_calendar_alerts.sql f64b257cb8de6343d04aa68beb8b84a911ab680ac0b9ae0cfc8dff2a36e4b00f
-- sqlite/00025_turns.sql db83a7382f956d24601baf46b64a6f53f90e0af5d46ff12d2502c8e347cb4029
-- sqlite/00026_backlogs.sql 372e9cd456f5ede789b8c8a92de83810a5ea6132433d23cb2061f3201e16faca
-- sqlite/00027_pools.sql 52b20ad960ee7c03de9a50b25144d02da98b2f90dcfa93671e5ddea418fd6edc
-- sqlite/00028_freezes.sql 1bc55840c33f3321fc2a6de7b14e1b1a05bec58fff11c0daf0b241ceb5dca242
-- sqlite/00029_workflows.sql 6b9f90084dc54dd779d5eb06d8eb94b44790359816d0499d9ab8ef6a557120be
-- sqlite/00031_parts.sql 41a6fe348700ed2a74a74a9f63e5d0d11b1e119ea1ea19c2dc64f21055a919b0
-- sqlite/00032_node_labels.sql 130734a25bbf4492cd78ff0f2f697100bf565c2dce072214b991305faf8880d5
-- sqlite/00033_deadlines.sql c4974360a00983ffbdf330e9b0d519f92838603bb3c09e8c278fc8dcd314522f
-- sqlite/00034_worker_tokens.sql 2e8c8b0cb798a030a77179e33d55e487b253bcc5870c39a1b55ed53ff25b27e8
-- sqlite/00035_workers.sql 3f8f9a7b21009c1c2260e0594343f7ca4a047442e087fd52b8decdf0b3b8aa0f
-- sqlite/00037_executors.sql 9ec38cc1d9c5d99325feb0dcab1ed9d5ed3d3594009028d18e637c3e9dd64e81
-- sqlite/00038_alert_owners.sql fcd861cecd3263d9ec2874c5140b49597406f03c349a00064047f0c0e3570290
-- sqlite/00042_grants.sql db4eeec44385455a732917401572d8f9bb6ca74c8c4e962fdeb74c3461f6b84a
-- sqlite/00047_single_sign_on.sql f630a5892b3d8450e03a9faaa3c035a2a6f00ebcf7347b808728e367ebab80ea
-- sqlite/00049_group_limits.sql 136b1181b01219258a8f25c7d8f1544ee7c0b14a11e54edea8f46a4200e6006a
-- sqlite/00050_channel_groups.sql 803be87e500a1b55dcd5d960393c0e9be8a82233327ee8c867bcc749bb53ce52
-- sqlite/00051_tasks.sql bbadad81605e7afeabf54ee2b8eed053e32dfb9b7a2ab6d154fb570952213709
-- sqlite/00052_task_permission.sql 68647bbbcf1cff71e8faaad153f81a35fe8ed90c69b56cf82158f1890093e2f3
-- sqlite/00053_task_outcomes.sql 054ba0feb0b78ac1a229229eac0e3ed89b3506e5863b540f36eb9ad69617f414
-- sqlite/00055_job_sources.sql 2345b8017b3e9f85eef25ed6dd5b5e4b120429b47f807231478bdf5e7f2a0802
-- sqlite/00056_requests.sql 7218ec26eebfee6d0c7279d4e2e35cdbca37c6d15da842096a65047d36559632
-- sqlite/00057_traceparents.sql 8d9c9bf776b7aae73a2bb0779d22962a30ce53cc9340d8286a1d0574912b29e0
-- sqlite/00060_deferred_mail.sql 768772f1d12a913c2036cf7584222fd8038953df0671ef20a5e8166d33261a7e
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE belfry_migrations (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
INSERT INTO belfry_migrations VALUES(1,0,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(2,1,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(3,2,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(4,3,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(5,4,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(6,5,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(7,-1,'A newer Belfry has upgraded this database, and this version cannot use it. Run the newer version, or restore the backup from before the upgrade.','2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(8,6,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(9,7,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(10,8,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(11,9,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(12,10,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(13,11,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(14,12,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(15,13,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(16,14,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(17,16,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(18,17,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(19,18,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(20,19,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(21,20,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(22,21,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(23,22,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(24,23,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(25,24,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(26,25,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(27,26,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(28,27,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(29,28,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(30,29,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(31,31,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(32,32,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(33,33,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(34,34,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(35,35,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(36,37,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(37,38,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(38,42,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(39,47,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(40,49,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(41,50,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(42,51,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(43,52,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(44,53,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(45,55,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(46,56,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(47,57,1,'2027-01-02 07:01:51');
INSERT INTO belfry_migrations VALUES(48,60,1,'2027-01-02 07:01:51');
CREATE TABLE belfry_users (
    id              INTEGER PRIMARY KEY AUTOINCREMENT,
    name            TEXT    NOT NULL,
    folded_name     TEXT    NOT NULL,
    password_hash   TEXT    NOT NULL,
    disabled        INTEGER NOT NULL,
    created_at      INTEGER NOT NULL,
    last_sign_in_at INTEGER NOT NULL
, version INTEGER NOT NULL DEFAULT 1, service_account INTEGER NOT NULL DEFAULT 0);
INSERT INTO belfry_users VALUES(1,'ann','ann','$argon2id$v=19$m=7168,t=5,p=1$SlZURUkzT0ZNWU42VjVLM1NOUUk3T09VUkk$BhikaO9gYcqNUEc/Ebbqd13AmYvJCGdxIShXBiU5Cog',0,1798873311429,1798873311655,1,0);
INSERT INTO belfry_users VALUES(2,'李雷','李雷','$argon2id$v=19$m=7168,t=5,p=1$SEJYNDY1RU4ySUNBUk1UVlNVRFFOWkZSQUc$p7onB025iZQ5DyFBPCegX18I7faVGPHBEiOnF+vzmlg',0,1798873311470,0,1,0);
INSERT INTO belfry_users VALUES(3,'shop-ci','shop-ci','',0,1798873314661,0,1,1);
INSERT INTO belfry_users VALUES(4,'mei','mei','',0,1798873314684,1798873314686,1,0);
INSERT INTO belfry_users VALUES(5,'fleet','fleet','',0,1798873314963,0,1,1);
CREATE TABLE belfry_roles (
    name        TEXT    NOT NULL PRIMARY KEY,
    description TEXT    NOT NULL
, version INTEGER NOT NULL DEFAULT 1);
INSERT INTO belfry_roles VALUES('support','',1);
INSERT INTO belfry_roles VALUES('operator','',1);
INSERT INTO belfry_roles VALUES('editor','',1);
INSERT INTO belfry_roles VALUES('admin','',1);
INSERT INTO belfry_roles VALUES('worker','',1);
INSERT INTO belfry_roles VALUES('finance','',9);
CREATE TABLE belfry_policies (
    kind    TEXT    NOT NULL,
    subject TEXT    NOT NULL,
    object  TEXT    NOT NULL,
    PRIMARY KEY (kind, subject, object)
);
INSERT INTO belfry_policies VALUES('p','role:support','monitor:job:list');
INSERT INTO belfry_policies VALUES('p','role:support','monitor:job:log:list');
INSERT INTO belfry_policies VALUES('p','role:operator','monitor:job:list');
INSERT INTO belfry_policies VALUES('p','role:operator','monitor:job:log:list');
INSERT INTO belfry_policies VALUES('p','role:operator','monitor:job:run');
INSERT INTO belfry_policies VALUES('p','role:operator','monitor:job:changeStatus');
INSERT INTO belfry_policies VALUES('p','role:editor','monitor:job:list');
INSERT INTO belfry_policies VALUES('p','role:editor','monitor:job:log:list');
INSERT INTO belfry_policies VALUES('p','role:editor','monitor:job:run');
INSERT INTO belfry_policies VALUES('p','role:editor','monitor:job:changeStatus');
INSERT INTO belfry_policies VALUES('p','role:editor','monitor:job:add');
INSERT INTO belfry_policies VALUES('p','role:editor','monitor:job:edit');
INSERT INTO belfry_policies VALUES('p','role:editor','monitor:job:remove');
INSERT INTO belfry_policies VALUES('p','role:admin','monitor:job:list');
INSERT INTO belfry_policies VALUES('p','role:admin','monitor:job:log:list');
INSERT INTO belfry_policies VALUES('p','role:admin','monitor:job:run');
INSERT INTO belfry_policies VALUES('p','role:admin','monitor:job:changeStatus');
INSERT INTO belfry_policies VALUES('p','role:admin','monitor:job:add');
INSERT INTO belfry_policies VALUES('p','role:admin','monitor:job:edit');
INSERT INTO belfry_policies VALUES('p','role:admin','monitor:job:remove');
INSERT INTO belfry_policies VALUES('p','role:admin','monitor:job:log:remove');
INSERT INTO belfry_policies VALUES('p','role:admin','monitor:agent:manage');
INSERT INTO belfry_policies VALUES('p','role:admin','monitor:alert:manage');
INSERT INTO belfry_policies VALUES('p','role:admin','system:user:manage');
INSERT INTO belfry_policies VALUES('p','role:admin','system:role:manage');
INSERT INTO belfry_policies VALUES('p','role:admin','system:audit:list');
INSERT INTO belfry_policies VALUES('p','role:admin','monitor:secret:manage');
INSERT INTO belfry_policies VALUES('p','role:admin','monitor:job:runWithParams');
INSERT INTO belfry_policies VALUES('p','role:editor','monitor:job:runWithParams');
INSERT INTO belfry_policies VALUES('p','role:admin','monitor:calendar:manage');
INSERT INTO belfry_policies VALUES('p','role:admin','monitor:pool:manage');
INSERT INTO belfry_policies VALUES('p','role:worker','monitor:worker:connect');
INSERT INTO belfry_policies VALUES('p','role:admin','monitor:worker:connect');
INSERT INTO belfry_policies VALUES('p','role:editor','monitor:task:add');
INSERT INTO belfry_policies VALUES('p','role:admin','monitor:task:add');
INSERT INTO belfry_policies VALUES('g','user:1','role:admin');
INSERT INTO belfry_policies VALUES('p','role:finance','monitor:job:list');
INSERT INTO belfry_policies VALUES('p','role:finance','monitor:job:run');
INSERT INTO belfry_policies VALUES('g','user:2','role:finance');
INSERT INTO belfry_policies VALUES('g','user:5','role:worker');
CREATE TABLE belfry_policy_version (
    id      INTEGER NOT NULL PRIMARY KEY,
    version INTEGER NOT NULL
);
INSERT INTO belfry_policy_version VALUES(1,18);
CREATE TABLE belfry_sign_ins (
    hash       TEXT    NOT NULL PRIMARY KEY,
    user_id    INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL, ends_at INTEGER NOT NULL DEFAULT 0,
    FOREIGN KEY (user_id) REFERENCES belfry_users (id) ON DELETE CASCADE
);
INSERT INTO belfry_sign_ins VALUES('593d257749d9529a401b4f9b12032a5e89a8ebfae63437856d97635a2fd1de84',1,1798873311659,1798916511659,0);
INSERT INTO belfry_sign_ins VALUES('487eb16be1c9f1366b2802cc3f666041d66513e74ef53a437f2a3a4503ce3519',4,1798873314686,1798876914687,1798876914687);
CREATE TABLE belfry_sign_in_limits (
    bucket     TEXT    NOT NULL PRIMARY KEY,
    attempts   INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
);
INSERT INTO belfry_sign_in_limits VALUES('ac19bbea3cce590478841bddfa4a14b66573aa22bf37ecbb13be1ace8109fc20',1,1798873611591);
INSERT INTO belfry_sign_in_limits VALUES('2cc798531eae523101b85ea9464819d61af7e13d482e1c378cf4558845828a54',1,1798873611663);
CREATE TABLE belfry_tokens (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    user_id      INTEGER NOT NULL,
    name         TEXT    NOT NULL,
    hash         TEXT    NOT NULL,
    created_at   INTEGER NOT NULL,
    expires_at   INTEGER NOT NULL,
    last_used_at INTEGER NOT NULL, handlers TEXT NOT NULL DEFAULT '', permissions TEXT, job_groups TEXT,
    FOREIGN KEY (user_id) REFERENCES belfry_users (id) ON DELETE CASCADE
);
INSERT INTO belfry_tokens VALUES(1,1,'deploys','1e6307675bfbb27318f3167261605a91979b7679f50af913e8d15c01a6855d12',1798873311748,0,0,'',NULL,NULL);
INSERT INTO belfry_tokens VALUES(2,3,'releases','n99fbe3f3e7c3ec93af37f32f8f6e22461e54f396d3f382ab2caff55577cc782',1798873314663,0,0,'','["monitor:job:list","monitor:job:run"]',NULL);
INSERT INTO belfry_tokens VALUES(3,5,'resizers','e2fa2867c48cec49332633382acafffb4706060c0c8a66439042e7f5a81ffec9',1798873314972,0,1798873314976,'images.*',NULL,NULL);
CREATE TABLE belfry_setup_links (
    hash       TEXT    NOT NULL PRIMARY KEY,
    expires_at INTEGER NOT NULL
);
INSERT INTO belfry_setup_links VALUES('e241b3ffab5509f19fabd2c02528addf8382e153fc0918ebc042684a5d698a5b',1798876911429);
CREATE TABLE belfry_audit_events (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    happened_at  INTEGER NOT NULL,
    actor        TEXT    NOT NULL,
    via          TEXT    NOT NULL,
    address      TEXT    NOT NULL,
    action       TEXT    NOT NULL,
    subject_kind TEXT    NOT NULL,
    subject_id   TEXT    NOT NULL,
    subject      TEXT    NOT NULL,
    detail       TEXT    NOT NULL
, actor_id INTEGER NOT NULL DEFAULT 0, job_id INTEGER NOT NULL DEFAULT 0);
INSERT INTO belfry_audit_events VALUES(1,1798873311421,'system','system','','job.declare','job','463547162000049562','system/prune-history','',0,0);
INSERT INTO belfry_audit_events VALUES(2,1798873311457,'dana','cli','','user.create','user','1','ann','admin',0,0);
INSERT INTO belfry_audit_events VALUES(3,1798873311468,'ann','cli','','role.create','role','finance','finance','+monitor:job:list, +monitor:job:run',0,0);
INSERT INTO belfry_audit_events VALUES(4,1798873311582,'dana','cli','','user.create','user','2','李雷','finance',0,0);
INSERT INTO belfry_audit_events VALUES(5,1798873311659,'ann','cli','','user.sign_in','user','1','ann','',1,0);
INSERT INTO belfry_audit_events VALUES(6,1798873311744,'','cli','','user.sign_in_failed','user','2','李雷','',0,0);
INSERT INTO belfry_audit_events VALUES(7,1798873311752,'ann','cli','','token.create','token','1','deploys','ann',0,0);
INSERT INTO belfry_audit_events VALUES(8,1798873311761,'dana','cli','','job.create','job','463547162710769441','default/archive','',0,0);
INSERT INTO belfry_audit_events VALUES(9,1798873311765,'ann','cli','','channel.create','channel','463547162721062500','ops','webhook 127.0.0.1:45281',0,0);
INSERT INTO belfry_audit_events VALUES(10,1798873311773,'dana','cli','','job.run','job','463547162710769441','default/archive','execution 463547162737886655',0,0);
INSERT INTO belfry_audit_events VALUES(11,1798873314454,'ann','cli','','agent.create','agent','1','analyst','',0,0);
INSERT INTO belfry_audit_events VALUES(12,1798873314468,'dana','cli','','job.create','job','463547168387566808','default/digest','',0,0);
INSERT INTO belfry_audit_events VALUES(13,1798873314494,'dana','cli','','job.run','job','463547168387566808','default/digest','execution 463547168444122864',0,0);
INSERT INTO belfry_audit_events VALUES(14,1798873314581,'ann','cli','','job.enable','job','463547168387566808','default/digest','',0,0);
INSERT INTO belfry_audit_events VALUES(15,1798873314594,'ann','cli','','job.disable','job','463547168387566808','default/digest','Over budget',0,0);
INSERT INTO belfry_audit_events VALUES(16,1798873314613,'dana','cli','','job.create','job','463547168689533670','default/retired','',0,0);
INSERT INTO belfry_audit_events VALUES(17,1798873314618,'ann','cli','','job.delete','job','463547168689533670','default/retired','',0,0);
INSERT INTO belfry_audit_events VALUES(18,1798873314623,'dana','cli','','job.create','job','463547168715064948','default/report','',0,0);
INSERT INTO belfry_audit_events VALUES(19,1798873314626,'ann','cli','','job.enable','job','463547168715064948','default/report','',0,0);
INSERT INTO belfry_audit_events VALUES(20,1798873314631,'dana','cli','','job.create','job','463547168725399035','default/发票','',0,0);
INSERT INTO belfry_audit_events VALUES(21,1798873314642,'ann','cli','','job.edit','job','463547168725399035','default/发票','params.region',0,0);
INSERT INTO belfry_audit_events VALUES(22,1798873314645,'dana','cli','','job.run','job','463547168725399035','default/发票','execution 463547168761049236',0,0);
INSERT INTO belfry_audit_events VALUES(23,1798873314661,'ann','cli','','limit.create','limit','1','shop','',0,0);
INSERT INTO belfry_audit_events VALUES(24,1798873314662,'ann','cli','','user.create','user','3','shop-ci','editor (shop)',0,0);
INSERT INTO belfry_audit_events VALUES(25,1798873314664,'ann','cli','','token.create','token','2','releases','shop-ci (monitor:job:list, monitor:job:run)',0,0);
INSERT INTO belfry_audit_events VALUES(26,1798873314671,'dana','cli','','job.create','job','463547168803131109','shop/restock','',0,0);
INSERT INTO belfry_audit_events VALUES(27,1798873314676,'ann','cli','','mapping.create','mapping','1','groups = shop-team','editor (shop)',0,0);
INSERT INTO belfry_audit_events VALUES(28,1798873314684,'mei','system','','user.create','user','4','mei','',4,0);
INSERT INTO belfry_audit_events VALUES(29,1798873314686,'mei','system','','user.roles','user','4','mei','+editor (shop)',4,0);
INSERT INTO belfry_audit_events VALUES(30,1798873314686,'mei','system','','user.sign_in','user','4','mei','',4,0);
INSERT INTO belfry_audit_events VALUES(31,1798873314693,'ann','cli','','user.sign_in_link','user','1','ann','',0,0);
INSERT INTO belfry_audit_events VALUES(32,1798873314718,'ann','cli','','job.create','job','463547168912053264','media/thumbnails','',0,0);
INSERT INTO belfry_audit_events VALUES(33,1798873314718,'ann','cli','','job.apply','apply','','media','1 created, 0 updated, 0 deleted',0,0);
INSERT INTO belfry_audit_events VALUES(34,1798873314721,'ann','cli','','freeze.create','freeze','1','shop','2150-03-01T00:00:00Z 2150-03-02T00:00:00Z Moving the warehouse',0,0);
INSERT INTO belfry_audit_events VALUES(35,1798873314726,'dana','cli','','job.create','job','463547168924522236','default/daily close','',0,0);
INSERT INTO belfry_audit_events VALUES(36,1798873314751,'ann','cli','','job.backfill','job','463547168924522236','default/daily close','2020-02-28T00:00:00Z – 2020-03-02T00:00:00Z (3)',0,0);
INSERT INTO belfry_audit_events VALUES(37,1798873314770,'dana','cli','','job.create','job','463547169021175476','default/extract','',0,0);
INSERT INTO belfry_audit_events VALUES(38,1798873314778,'dana','cli','','job.create','job','463547169035584758','default/load','',0,0);
INSERT INTO belfry_audit_events VALUES(39,1798873314790,'dana','cli','','job.enable','job','463547169035584758','default/load','',0,0);
INSERT INTO belfry_audit_events VALUES(40,1798873314801,'dana','cli','','job.create','job','463547169084050129','default/publish','',0,0);
INSERT INTO belfry_audit_events VALUES(41,1798873314806,'dana','cli','','job.enable','job','463547169084050129','default/publish','',0,0);
INSERT INTO belfry_audit_events VALUES(42,1798873314812,'dana','cli','','job.run','job','463547169021175476','default/extract','execution 463547169111112370',0,0);
INSERT INTO belfry_audit_events VALUES(43,1798873314844,'ann','cli','','pool.create','pool','1','ledger','limit 1',0,0);
INSERT INTO belfry_audit_events VALUES(44,1798873314848,'dana','cli','','job.create','job','463547169182641711','default/regions','',0,0);
INSERT INTO belfry_audit_events VALUES(45,1798873314850,'dana','cli','','job.run','job','463547169182641711','default/regions','execution 463547169190850078',0,0);
INSERT INTO belfry_audit_events VALUES(46,1798873314926,'dana','cli','','job.create','job','463547169348427665','default/settle','',0,0);
INSERT INTO belfry_audit_events VALUES(47,1798873314944,'dana','cli','','job.run','job','463547169348427665','default/settle','execution 463547169387935638',0,0);
INSERT INTO belfry_audit_events VALUES(48,1798873314964,'ann','cli','','user.create','user','5','fleet','worker',0,0);
INSERT INTO belfry_audit_events VALUES(49,1798873314974,'ann','cli','','token.create','token','3','resizers','fleet',0,0);
INSERT INTO belfry_audit_events VALUES(50,1798873314982,'ann','cli','','secret.create','secret','1','bucket','',0,0);
INSERT INTO belfry_audit_events VALUES(51,1798873314984,'dana','cli','','job.create','job','463547169469800784','default/resize','',0,0);
INSERT INTO belfry_audit_events VALUES(52,1798873314989,'dana','cli','','job.run','job','463547169469800784','default/resize','execution 463547169482607500',0,0);
INSERT INTO belfry_audit_events VALUES(53,1798873315017,'ann','cli','','calendar.create','calendar','1','office','',0,0);
INSERT INTO belfry_audit_events VALUES(54,1798873315022,'ann','cli','','channel.create','channel','463547169551910512','people','webhook 127.0.0.1:34393',0,0);
INSERT INTO belfry_audit_events VALUES(55,1798873315042,'dana','cli','','job.create','job','463547169556014290','hr/payroll','',0,0);
INSERT INTO belfry_audit_events VALUES(56,1798873315051,'ann','cli','','job.enable','job','463547169556014290','hr/payroll','',0,0);
INSERT INTO belfry_audit_events VALUES(57,1798873322993,'ann','cli','','node.drain','node','IBLFOFYY3U6CFKN4PPPG3WB5DN','node-1','',0,0);
INSERT INTO belfry_audit_events VALUES(58,1798873323017,'dana','cli','','job.create','job','463547186299694292','default/meter','',0,0);
INSERT INTO belfry_audit_events VALUES(59,1798873323070,'ann','cli','','job.enable','job','463547186299694292','default/meter','',0,0);
CREATE TABLE belfry_job_revision (
    id       INTEGER NOT NULL PRIMARY KEY,
    revision INTEGER NOT NULL
);
INSERT INTO belfry_job_revision VALUES(1,32);
CREATE TABLE belfry_jobs (
    id              INTEGER NOT NULL PRIMARY KEY,
    name            TEXT    NOT NULL,
    job_group       TEXT    NOT NULL,
    folded_name     TEXT    NOT NULL,
    folded_group    TEXT    NOT NULL,
    description     TEXT    NOT NULL,
    handler         TEXT    NOT NULL,
    params          TEXT    NOT NULL,
    secrets         TEXT    NOT NULL,
    secret_names    TEXT    NOT NULL,
    schedule        TEXT    NOT NULL,
    anchor_at       INTEGER NOT NULL,
    overlap         TEXT    NOT NULL,
    misfire         TEXT    NOT NULL,
    policy          TEXT    NOT NULL,
    declaration     TEXT    NOT NULL,
    enabled         INTEGER NOT NULL,
    disabled_by     TEXT    NOT NULL,
    disabled_reason TEXT    NOT NULL,
    disabled_until  INTEGER NOT NULL,
    version         INTEGER NOT NULL,
    last_change     INTEGER NOT NULL,
    revision        INTEGER NOT NULL,
    deleted_in      INTEGER NOT NULL,
    created_at      INTEGER NOT NULL,
    updated_at      INTEGER NOT NULL
, root_id INTEGER NOT NULL DEFAULT 0);
INSERT INTO belfry_jobs VALUES(463547162000049562,'prune-history','system','prune-history','system','Deletes old executions, attempts and logs. Each job''s latest executions stay.','belfry.prune','{}','','','{"kind":"cron","cron":"17 * * * *","dialect":"unix","zone":"UTC"}',1798873311421,'forbid','fire_once','{"format":2,"retry_interval":10000,"late_limit":3600000}','2:eef8b467953c12d9b0ae8976',1,'','',0,1,1,1,0,1798873311421,1798873311421,0);
INSERT INTO belfry_jobs VALUES(463547162710769441,'archive','default','archive','default','The token of ann is belfry_WFJ3QLOYDPREZQBVDAFT3KXUWD','demo.fail','{"how":"error","message":"disk full"}','','','{"kind":"manual","zone":"UTC"}',0,'forbid','fire_once','{"format":2,"max_retries":1,"retry_interval":1000,"late_limit":3600000}','',0,'','',0,1,1,2,0,1798873311760,1798873311760,0);
INSERT INTO belfry_jobs VALUES(463547168387566808,'digest','default','digest','default','','agent.prompt','{"agent":"analyst","input":"Write a digest."}','','','{"kind":"manual","zone":"UTC"}',1798873314575,'forbid','fire_once','{"format":2,"retry_interval":10000,"late_limit":3600000}','',0,'ann','Over budget',0,1,3,6,0,1798873314467,1798873314593,0);
INSERT INTO belfry_jobs VALUES(463547168689533670,'retired','default','retired','default','','demo.noop','{}','','','{"kind":"manual","zone":"UTC"}',0,'forbid','fire_once','{"format":2,"retry_interval":10000,"late_limit":3600000}','',0,'','',0,2,2,8,8,1798873314611,1798873314617,0);
INSERT INTO belfry_jobs VALUES(463547168715064948,'report','default','report','default','','demo.noop','{}','','','{"kind":"cron","cron":"0 0 9 ? * MON-FRI","dialect":"quartz","zone":"Asia/Shanghai"}',1798873314626,'forbid','fire_once','{"format":2,"retry_interval":10000,"late_limit":3600000,"zone":"Asia/Shanghai"}','',1,'','',0,1,2,10,0,1798873314623,1798873314626,0);
INSERT INTO belfry_jobs VALUES(463547168725399035,'发票','default','发票','default','','invoices.send','{"region":"south"}','3WZSJpPAGRl1KCXILL8oRkdt0KO44OeRVPnHQKa3ft4M7ZaHFQriAYq+exQY0kjBW3QHyfFoWgVG2A==','password','{"kind":"manual","zone":"UTC"}',0,'forbid','fire_once','{"format":2,"retry_interval":10000,"late_limit":3600000}','',0,'','',0,2,2,12,0,1798873314628,1798873314637,0);
INSERT INTO belfry_jobs VALUES(463547168803131109,'restock','shop','restock','shop','Run it with belfry_WCTUN6J6NU2622G2M4VMMEGS5D','demo.noop','{}','','','{"kind":"manual","zone":"UTC"}',0,'forbid','fire_once','{"format":2,"retry_interval":10000,"late_limit":3600000}','',0,'','',0,1,1,14,0,1798873314665,1798873314665,0);
INSERT INTO belfry_jobs VALUES(463547168912053264,'thumbnails','media','thumbnails','media','','demo.noop','{}','','','{"kind":"cron","cron":"0 3 * * *","dialect":"unix","zone":"Europe/Paris","start_at":"2150-01-01T00:00:00.000Z"}',1798873314717,'queue','fire_once','{"format":4,"retry_interval":10000,"jitter":30000,"max_waiting":3,"owner":"The media team","late_limit":3600000,"zone":"Europe/Paris","labels":{"gpu":"large"}}','',1,'','',0,1,1,15,0,1798873314717,1798873314717,0);
INSERT INTO belfry_jobs VALUES(463547168924522236,'daily close','default','daily close','default','','ledger.post','{}','','','{"kind":"cron","cron":"0 18 * * *","dialect":"unix","zone":"UTC"}',0,'forbid','fire_once','{"format":2,"retry_interval":10000,"late_limit":3600000}','',0,'','',0,1,1,17,0,1798873314723,1798873314723,0);
INSERT INTO belfry_jobs VALUES(463547169021175476,'extract','default','extract','default','','demo.log','{"lines":1,"per_second":5,"text":"processed a record"}','','','{"kind":"manual","zone":"UTC"}',0,'forbid','fire_once','{"format":2,"retry_interval":10000,"late_limit":3600000}','',0,'','',0,1,1,21,0,1798873314769,1798873314769,463547169021175476);
INSERT INTO belfry_jobs VALUES(463547169035584758,'load','default','load','default','','ledger.post','{}','','','{"kind":"after","jobs":["463547169021175476"],"when":"succeeded"}',1798873314788,'forbid','fire_once','{"format":2,"retry_interval":10000,"late_limit":3600000}','',1,'','',0,1,2,20,0,1798873314776,1798873314788,463547169021175476);
INSERT INTO belfry_jobs VALUES(463547169084050129,'publish','default','publish','default','','ledger.post','{}','','','{"kind":"after","jobs":["463547169035584758"],"when":"succeeded"}',1798873314806,'forbid','fire_once','{"format":2,"retry_interval":10000,"late_limit":3600000}','',1,'','',0,1,2,22,0,1798873314799,1798873314806,463547169021175476);
INSERT INTO belfry_jobs VALUES(463547169182641711,'regions','default','regions','default','','ledger.post','{}','OkqyGyz8108m90h8fI8H0GF4jfohmDCAsCDit3otgPD1QE/ZHDoeGaTqa47X3lNUB2PQ5oufHuFgvA==','password','{"kind":"manual","zone":"UTC"}',0,'forbid','fire_once','{"format":4,"retry_interval":10000,"expected_duration":3600000,"late_limit":3600000,"pool":"ledger","fan_out":{"items":["north","south","东"],"parallel":1}}','',0,'','',0,1,1,24,0,1798873314846,1798873314846,0);
INSERT INTO belfry_jobs VALUES(463547169348427665,'settle','default','settle','default','','xxl.executor','{"app":"billing","handler":"settleAccounts"}','','','{"kind":"manual","zone":"UTC"}',0,'forbid','fire_once','{"format":2,"retry_interval":10000,"late_limit":3600000}','',0,'','',0,1,1,25,0,1798873314925,1798873314925,0);
INSERT INTO belfry_jobs VALUES(463547169469800784,'resize','default','resize','default','Its workers use belfry_FXZ4Q66XWWWHPVN3R2FJESWD6S','images.resize','{"$templates":true,"key":"${secret:bucket}"}','','','{"kind":"manual","zone":"UTC"}',0,'forbid','fire_once','{"format":3,"retry_interval":10000,"late_limit":3600000,"templates":true}','',0,'','',0,1,1,27,0,1798873314983,1798873314983,0);
INSERT INTO belfry_jobs VALUES(463547169556014290,'payroll','hr','payroll','hr','','demo.noop','{}','','','{"kind":"cron","cron":"0 9 * * *","dialect":"unix","zone":"Asia/Shanghai","calendar":"office","on_day_off":"skip","working_days":"Pu-QAQI"}',1798873315045,'forbid','fire_once','{"format":2,"retry_interval":10000,"deadline":7200000,"late_limit":3600000,"zone":"Asia/Shanghai"}','',1,'','',0,1,2,30,0,1798873315024,1798873315045,0);
INSERT INTO belfry_jobs VALUES(463547186299694292,'meter','default','meter','default','','ledger.post','{}','','','{"kind":"cron","cron":"* * * * * *","dialect":"spring","zone":"UTC","start_at":"2027-01-02T07:02:08.000Z","end_at":"2027-01-02T07:02:10.000Z"}',1798873323061,'forbid','fire_all','{"retry_interval":10000}','',1,'','',0,1,2,32,0,1798873323008,1798873323061,0);
CREATE TABLE belfry_job_versions (
    job_id     INTEGER NOT NULL,
    number     INTEGER NOT NULL,
    action     TEXT    NOT NULL,
    actor      TEXT    NOT NULL,
    note       TEXT    NOT NULL,
    definition TEXT    NOT NULL,
    enabled    INTEGER NOT NULL,
    anchor_at  INTEGER NOT NULL,
    changed_at INTEGER NOT NULL, secrets TEXT NOT NULL DEFAULT '', keeps_secrets INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (job_id, number)
) WITHOUT ROWID;
INSERT INTO belfry_job_versions VALUES(463547162000049562,1,'declare','system','','{"name":"prune-history","group":"system","description":"Deletes old executions, attempts and logs. Each job''s latest executions stay.","handler":"belfry.prune","params":"{}","schedule":"{\"kind\":\"cron\",\"cron\":\"17 * * * *\",\"dialect\":\"unix\",\"zone\":\"UTC\"}","overlap":"forbid","misfire":"fire_once","policy":"{\"format\":2,\"retry_interval\":10000,\"late_limit\":3600000}"}',1,1798873311421,1798873311421,'',1);
INSERT INTO belfry_job_versions VALUES(463547162710769441,1,'create','dana','','{"name":"archive","group":"default","description":"The token of ann is belfry_WFJ3QLOYDPREZQBVDAFT3KXUWD","handler":"demo.fail","params":"{\"how\":\"error\",\"message\":\"disk full\"}","schedule":"{\"kind\":\"manual\",\"zone\":\"UTC\"}","overlap":"forbid","misfire":"fire_once","policy":"{\"format\":2,\"max_retries\":1,\"retry_interval\":1000,\"late_limit\":3600000}"}',0,0,1798873311760,'',1);
INSERT INTO belfry_job_versions VALUES(463547168387566808,1,'create','dana','','{"name":"digest","group":"default","description":"","handler":"agent.prompt","params":"{\"agent\":\"analyst\",\"input\":\"Write a digest.\"}","schedule":"{\"kind\":\"manual\",\"zone\":\"UTC\"}","overlap":"forbid","misfire":"fire_once","policy":"{\"format\":2,\"retry_interval\":10000,\"late_limit\":3600000}"}',0,0,1798873314467,'',1);
INSERT INTO belfry_job_versions VALUES(463547168387566808,2,'enable','ann','','{"name":"digest","group":"default","description":"","handler":"agent.prompt","params":"{\"agent\":\"analyst\",\"input\":\"Write a digest.\"}","schedule":"{\"kind\":\"manual\",\"zone\":\"UTC\"}","overlap":"forbid","misfire":"fire_once","policy":"{\"format\":2,\"retry_interval\":10000,\"late_limit\":3600000}"}',1,1798873314575,1798873314575,'',1);
INSERT INTO belfry_job_versions VALUES(463547168387566808,3,'disable','ann','Over budget','{"name":"digest","group":"default","description":"","handler":"agent.prompt","params":"{\"agent\":\"analyst\",\"input\":\"Write a digest.\"}","schedule":"{\"kind\":\"manual\",\"zone\":\"UTC\"}","overlap":"forbid","misfire":"fire_once","policy":"{\"format\":2,\"retry_interval\":10000,\"late_limit\":3600000}"}',0,1798873314575,1798873314593,'',1);
INSERT INTO belfry_job_versions VALUES(463547168689533670,1,'create','dana','','{"name":"retired","group":"default","description":"","handler":"demo.noop","params":"{}","schedule":"{\"kind\":\"manual\",\"zone\":\"UTC\"}","overlap":"forbid","misfire":"fire_once","policy":"{\"format\":2,\"retry_interval\":10000,\"late_limit\":3600000}"}',0,0,1798873314611,'',1);
INSERT INTO belfry_job_versions VALUES(463547168689533670,2,'delete','ann','','{"name":"retired","group":"default","description":"","handler":"demo.noop","params":"{}","schedule":"{\"kind\":\"manual\",\"zone\":\"UTC\"}","overlap":"forbid","misfire":"fire_once","policy":"{\"format\":2,\"retry_interval\":10000,\"late_limit\":3600000}"}',0,0,1798873314617,'',1);
INSERT INTO belfry_job_versions VALUES(463547168715064948,1,'create','dana','','{"name":"report","group":"default","description":"","handler":"demo.noop","params":"{}","schedule":"{\"kind\":\"cron\",\"cron\":\"0 0 9 ? * MON-FRI\",\"dialect\":\"quartz\",\"zone\":\"Asia/Shanghai\"}","overlap":"forbid","misfire":"fire_once","policy":"{\"format\":2,\"retry_interval\":10000,\"late_limit\":3600000,\"zone\":\"Asia/Shanghai\"}"}',0,0,1798873314623,'',1);
INSERT INTO belfry_job_versions VALUES(463547168715064948,2,'enable','ann','','{"name":"report","group":"default","description":"","handler":"demo.noop","params":"{}","schedule":"{\"kind\":\"cron\",\"cron\":\"0 0 9 ? * MON-FRI\",\"dialect\":\"quartz\",\"zone\":\"Asia/Shanghai\"}","overlap":"forbid","misfire":"fire_once","policy":"{\"format\":2,\"retry_interval\":10000,\"late_limit\":3600000,\"zone\":\"Asia/Shanghai\"}"}',1,1798873314626,1798873314626,'',1);
INSERT INTO belfry_job_versions VALUES(463547168725399035,1,'create','dana','','{"name":"发票","group":"default","description":"","handler":"invoices.send","params":"{\"region\":\"north\"}","schedule":"{\"kind\":\"manual\",\"zone\":\"UTC\"}","overlap":"forbid","misfire":"fire_once","policy":"{\"format\":2,\"retry_interval\":10000,\"late_limit\":3600000}"}',0,0,1798873314628,'3WZSJpPAGRl1KCXILL8oRkdt0KO44OeRVPnHQKa3ft4M7ZaHFQriAYq+exQY0kjBW3QHyfFoWgVG2A==',1);
INSERT INTO belfry_job_versions VALUES(463547168725399035,2,'edit','ann','params.region','{"name":"发票","group":"default","description":"","handler":"invoices.send","params":"{\"region\":\"south\"}","schedule":"{\"kind\":\"manual\",\"zone\":\"UTC\"}","overlap":"forbid","misfire":"fire_once","policy":"{\"format\":2,\"retry_interval\":10000,\"late_limit\":3600000}"}',0,0,1798873314637,'3WZSJpPAGRl1KCXILL8oRkdt0KO44OeRVPnHQKa3ft4M7ZaHFQriAYq+exQY0kjBW3QHyfFoWgVG2A==',1);
INSERT INTO belfry_job_versions VALUES(463547168803131109,1,'create','dana','','{"name":"restock","group":"shop","description":"Run it with belfry_WCTUN6J6NU2622G2M4VMMEGS5D","handler":"demo.noop","params":"{}","schedule":"{\"kind\":\"manual\",\"zone\":\"UTC\"}","overlap":"forbid","misfire":"fire_once","policy":"{\"format\":2,\"retry_interval\":10000,\"late_limit\":3600000}"}',0,0,1798873314665,'',1);
INSERT INTO belfry_job_versions VALUES(463547168912053264,1,'create','ann','','{"name":"thumbnails","group":"media","description":"","handler":"demo.noop","params":"{}","schedule":"{\"kind\":\"cron\",\"cron\":\"0 3 * * *\",\"dialect\":\"unix\",\"zone\":\"Europe/Paris\",\"start_at\":\"2150-01-01T00:00:00.000Z\"}","overlap":"queue","misfire":"fire_once","policy":"{\"format\":4,\"retry_interval\":10000,\"jitter\":30000,\"max_waiting\":3,\"owner\":\"The media team\",\"late_limit\":3600000,\"zone\":\"Europe/Paris\",\"labels\":{\"gpu\":\"large\"}}"}',1,1798873314717,1798873314717,'',1);
INSERT INTO belfry_job_versions VALUES(463547168924522236,1,'create','dana','','{"name":"daily close","group":"default","description":"","handler":"ledger.post","params":"{}","schedule":"{\"kind\":\"cron\",\"cron\":\"0 18 * * *\",\"dialect\":\"unix\",\"zone\":\"UTC\"}","overlap":"forbid","misfire":"fire_once","policy":"{\"format\":2,\"retry_interval\":10000,\"late_limit\":3600000}"}',0,0,1798873314723,'',1);
INSERT INTO belfry_job_versions VALUES(463547169021175476,1,'create','dana','','{"name":"extract","group":"default","description":"","handler":"demo.log","params":"{\"lines\":1,\"per_second\":5,\"text\":\"processed a record\"}","schedule":"{\"kind\":\"manual\",\"zone\":\"UTC\"}","overlap":"forbid","misfire":"fire_once","policy":"{\"format\":2,\"retry_interval\":10000,\"late_limit\":3600000}"}',0,0,1798873314769,'',1);
INSERT INTO belfry_job_versions VALUES(463547169035584758,1,'create','dana','','{"name":"load","group":"default","description":"","handler":"ledger.post","params":"{}","schedule":"{\"kind\":\"after\",\"jobs\":[\"463547169021175476\"],\"when\":\"succeeded\"}","overlap":"forbid","misfire":"fire_once","policy":"{\"format\":2,\"retry_interval\":10000,\"late_limit\":3600000}"}',0,0,1798873314776,'',1);
INSERT INTO belfry_job_versions VALUES(463547169035584758,2,'enable','dana','','{"name":"load","group":"default","description":"","handler":"ledger.post","params":"{}","schedule":"{\"kind\":\"after\",\"jobs\":[\"463547169021175476\"],\"when\":\"succeeded\"}","overlap":"forbid","misfire":"fire_once","policy":"{\"format\":2,\"retry_interval\":10000,\"late_limit\":3600000}"}',1,1798873314788,1798873314788,'',1);
INSERT INTO belfry_job_versions VALUES(463547169084050129,1,'create','dana','','{"name":"publish","group":"default","description":"","handler":"ledger.post","params":"{}","schedule":"{\"kind\":\"after\",\"jobs\":[\"463547169035584758\"],\"when\":\"succeeded\"}","overlap":"forbid","misfire":"fire_once","policy":"{\"format\":2,\"retry_interval\":10000,\"late_limit\":3600000}"}',0,0,1798873314799,'',1);
INSERT INTO belfry_job_versions VALUES(463547169084050129,2,'enable','dana','','{"name":"publish","group":"default","description":"","handler":"ledger.post","params":"{}","schedule":"{\"kind\":\"after\",\"jobs\":[\"463547169035584758\"],\"when\":\"succeeded\"}","overlap":"forbid","misfire":"fire_once","policy":"{\"format\":2,\"retry_interval\":10000,\"late_limit\":3600000}"}',1,1798873314806,1798873314806,'',1);
INSERT INTO belfry_job_versions VALUES(463547169182641711,1,'create','dana','','{"name":"regions","group":"default","description":"","handler":"ledger.post","params":"{}","schedule":"{\"kind\":\"manual\",\"zone\":\"UTC\"}","overlap":"forbid","misfire":"fire_once","policy":"{\"format\":4,\"retry_interval\":10000,\"expected_duration\":3600000,\"late_limit\":3600000,\"pool\":\"ledger\",\"fan_out\":{\"items\":[\"north\",\"south\",\"东\"],\"parallel\":1}}"}',0,0,1798873314846,'OkqyGyz8108m90h8fI8H0GF4jfohmDCAsCDit3otgPD1QE/ZHDoeGaTqa47X3lNUB2PQ5oufHuFgvA==',1);
INSERT INTO belfry_job_versions VALUES(463547169348427665,1,'create','dana','','{"name":"settle","group":"default","description":"","handler":"xxl.executor","params":"{\"app\":\"billing\",\"handler\":\"settleAccounts\"}","schedule":"{\"kind\":\"manual\",\"zone\":\"UTC\"}","overlap":"forbid","misfire":"fire_once","policy":"{\"format\":2,\"retry_interval\":10000,\"late_limit\":3600000}"}',0,0,1798873314925,'',1);
INSERT INTO belfry_job_versions VALUES(463547169469800784,1,'create','dana','','{"name":"resize","group":"default","description":"Its workers use belfry_FXZ4Q66XWWWHPVN3R2FJESWD6S","handler":"images.resize","params":"{\"$templates\":true,\"key\":\"${secret:bucket}\"}","schedule":"{\"kind\":\"manual\",\"zone\":\"UTC\"}","overlap":"forbid","misfire":"fire_once","policy":"{\"format\":3,\"retry_interval\":10000,\"late_limit\":3600000,\"templates\":true}"}',0,0,1798873314983,'',1);
INSERT INTO belfry_job_versions VALUES(463547169556014290,1,'create','dana','','{"name":"payroll","group":"hr","description":"","handler":"demo.noop","params":"{}","schedule":"{\"kind\":\"cron\",\"cron\":\"0 9 * * *\",\"dialect\":\"unix\",\"zone\":\"Asia/Shanghai\",\"calendar\":\"office\",\"on_day_off\":\"skip\",\"working_days\":\"Pu-QAQI\"}","overlap":"forbid","misfire":"fire_once","policy":"{\"format\":2,\"retry_interval\":10000,\"deadline\":7200000,\"late_limit\":3600000,\"zone\":\"Asia/Shanghai\"}"}',0,0,1798873315024,'',1);
INSERT INTO belfry_job_versions VALUES(463547169556014290,2,'enable','ann','','{"name":"payroll","group":"hr","description":"","handler":"demo.noop","params":"{}","schedule":"{\"kind\":\"cron\",\"cron\":\"0 9 * * *\",\"dialect\":\"unix\",\"zone\":\"Asia/Shanghai\",\"calendar\":\"office\",\"on_day_off\":\"skip\",\"working_days\":\"Pu-QAQI\"}","overlap":"forbid","misfire":"fire_once","policy":"{\"format\":2,\"retry_interval\":10000,\"deadline\":7200000,\"late_limit\":3600000,\"zone\":\"Asia/Shanghai\"}"}',1,1798873315045,1798873315045,'',1);
INSERT INTO belfry_job_versions VALUES(463547186299694292,1,'create','dana','','{"name":"meter","group":"default","description":"","handler":"ledger.post","params":"{}","schedule":"{\"kind\":\"cron\",\"cron\":\"* * * * * *\",\"dialect\":\"spring\",\"zone\":\"UTC\",\"start_at\":\"2027-01-02T07:02:08.000Z\",\"end_at\":\"2027-01-02T07:02:10.000Z\"}","overlap":"forbid","misfire":"fire_all","policy":"{\"retry_interval\":10000}"}',0,0,1798873323008,'',1);
INSERT INTO belfry_job_versions VALUES(463547186299694292,2,'enable','ann','','{"name":"meter","group":"default","description":"","handler":"ledger.post","params":"{}","schedule":"{\"kind\":\"cron\",\"cron\":\"* * * * * *\",\"dialect\":\"spring\",\"zone\":\"UTC\",\"start_at\":\"2027-01-02T07:02:08.000Z\",\"end_at\":\"2027-01-02T07:02:10.000Z\"}","overlap":"forbid","misfire":"fire_all","policy":"{\"retry_interval\":10000}"}',1,1798873323061,1798873323061,'',1);
CREATE TABLE belfry_marks (
    job_id      INTEGER NOT NULL PRIMARY KEY,
    revision    INTEGER NOT NULL,
    need        TEXT    NOT NULL,
    next_due_at INTEGER NOT NULL,
    last_due_at INTEGER NOT NULL,
    catch_up_at INTEGER NOT NULL,
    admitted_at INTEGER NOT NULL,
    gap_id      INTEGER NOT NULL
, job_number INTEGER NOT NULL DEFAULT 0, catch_up_until INTEGER NOT NULL DEFAULT 0);
INSERT INTO belfry_marks VALUES(463547162000049562,1,'job 73f5d19524255a437e7d87d1',1798874220000,1798873311421,0,0,0,476571,0);
INSERT INTO belfry_marks VALUES(463547162710769441,2,'demo.fail',9223372036854775807,0,0,0,0,476572,0);
INSERT INTO belfry_marks VALUES(463547168387566808,6,'agent.prompt',9223372036854775807,1798873314575,0,0,0,476573,0);
INSERT INTO belfry_marks VALUES(463547168689533670,8,'',9223372036854775807,0,0,0,0,476574,0);
INSERT INTO belfry_marks VALUES(463547168715064948,10,'demo.noop',1799024400000,1798873314626,0,0,0,476575,0);
INSERT INTO belfry_marks VALUES(463547168725399035,12,'invoices.send',9223372036854775807,0,0,0,0,476576,0);
INSERT INTO belfry_marks VALUES(463547168803131109,14,'demo.noop',9223372036854775807,0,0,0,0,476577,0);
INSERT INTO belfry_marks VALUES(463547168912053264,15,'demo.noop',5680288800000,1798873314717,0,0,0,476578,0);
INSERT INTO belfry_marks VALUES(463547168924522236,17,'ledger.post',9223372036854775807,0,0,0,0,476579,0);
INSERT INTO belfry_marks VALUES(463547169021175476,21,'demo.log',9223372036854775807,0,0,0,0,476580,0);
INSERT INTO belfry_marks VALUES(463547169035584758,20,'ledger.post',9223372036854775807,1798873314788,0,0,0,476581,0);
INSERT INTO belfry_marks VALUES(463547169084050129,22,'ledger.post',9223372036854775807,1798873314806,0,0,0,476582,0);
INSERT INTO belfry_marks VALUES(463547169182641711,24,'ledger.post',9223372036854775807,0,0,0,0,476583,0);
INSERT INTO belfry_marks VALUES(463547169348427665,25,'xxl.executor',9223372036854775807,0,0,0,0,476584,0);
INSERT INTO belfry_marks VALUES(463547169469800784,27,'images.resize',9223372036854775807,0,0,0,0,476585,0);
INSERT INTO belfry_marks VALUES(463547169556014290,30,'demo.noop',1799024400000,1798873315045,0,0,0,476586,0);
INSERT INTO belfry_marks VALUES(463547186299694292,32,'ledger.post',9223372036854775807,1798873330000,0,0,0,476587,0);
CREATE TABLE belfry_executions (
    id                 INTEGER NOT NULL PRIMARY KEY,
    job_id             INTEGER NOT NULL,
    listed_at          INTEGER NOT NULL,
    manual_id          INTEGER NOT NULL,
    job_name           TEXT    NOT NULL,
    job_group          TEXT    NOT NULL,
    handler            TEXT    NOT NULL,
    params             TEXT    NOT NULL,
    one_off            TEXT    NOT NULL,
    triggered_by       TEXT    NOT NULL,
    actor              TEXT    NOT NULL,
    status             TEXT    NOT NULL,
    reason             TEXT    NOT NULL,
    blocker_id         INTEGER NOT NULL,
    due_count          INTEGER NOT NULL,
    scheduled_at       INTEGER NOT NULL,
    last_scheduled_at  INTEGER NOT NULL,
    started_at         INTEGER NOT NULL,
    finished_at        INTEGER NOT NULL,
    node               TEXT    NOT NULL,
    attempt            INTEGER NOT NULL,
    attempt_started_at INTEGER NOT NULL,
    progress_done      INTEGER NOT NULL,
    progress_total     INTEGER NOT NULL,
    unresponsive       INTEGER NOT NULL,
    summary            TEXT    NOT NULL,
    result             TEXT    NOT NULL,
    mishap             TEXT    NOT NULL,
    reach              INTEGER NOT NULL DEFAULT 0
, root_id INTEGER NOT NULL DEFAULT 0, inherited TEXT);
INSERT INTO belfry_executions VALUES(463547162737886655,463547162710769441,1798873311773,463547162737886655,'archive','default','demo.fail','{"how":"error","message":"disk full"}','','manual','dana','FAILED','',0,1,1798873311773,1798873311773,1798873311784,1798873312795,'node-1',2,1798873312795,0,0,0,'disk full','','FAILED 463547162710769441',0,0,'');
INSERT INTO belfry_executions VALUES(463547168444122864,463547168387566808,1798873314494,463547168444122864,'digest','default','agent.prompt','{"agent":"analyst","input":"Write a digest."}','','manual','dana','SUCCESS','',0,1,1798873314494,1798873314494,1798873314512,1798873314547,'node-1',1,1798873314512,0,0,0,'',replace('# Digest\n\nAll invoices went out.','\n',char(10)),'',0,0,'');
INSERT INTO belfry_executions VALUES(463547168761049236,463547168725399035,1798873314645,463547168761049236,'发票','default','invoices.send','{"region":"south"}','','manual','dana','QUEUED','',0,1,1798873314645,1798873314645,1798873314647,0,'node-1',1,1798873314647,0,0,0,'handed over: the node shut down','','',0,0,'');
INSERT INTO belfry_executions VALUES(463547168985529239,463547168924522236,1798873314752,-8759824867869246569,'daily close','default','ledger.post','{}','','backfill','ann','QUEUED','',0,1,1582912800000,1582912800000,1798873314767,0,'node-1',1,1798873314767,0,0,0,'handed over: the node shut down','','',0,0,'');
INSERT INTO belfry_executions VALUES(463547169111112370,463547169021175476,1798873314812,463547169111112370,'extract','default','demo.log','{"lines":1,"per_second":5,"text":"processed a record"}','','manual','dana','SUCCESS','',0,1,1798873314812,1798873314812,1798873314819,1798873314819,'node-1',1,1798873314819,1,1,0,'','Lines written: 1','',0,463547169111112370,'');
INSERT INTO belfry_executions VALUES(463547169128166018,463547169035584758,1798873314812,463547169111112370,'load','default','ledger.post','{}','','after','','QUEUED','',0,1,1798873314812,1798873314812,1798873314833,0,'node-1',1,1798873314833,0,0,0,'handed over: the node shut down','','',0,463547169111112370,'');
INSERT INTO belfry_executions VALUES(463547169190850078,463547169182641711,1798873314850,463547169190850078,'regions','default','ledger.post','{}','','manual','dana','RUNNING','',0,1,1798873314850,1798873314850,1798873314853,0,'',0,0,1,3,0,'','','',0,0,'');
INSERT INTO belfry_executions VALUES(463547169252311040,683330036048952,1798873314880,463547169252311040,'demo.noop','orders','demo.noop','{}','','task','dana','SUCCESS','',0,1,1798873314880,1798873314880,1798873314894,1798873314894,'node-1',1,1798873314894,0,0,0,'','','',0,0,'');
INSERT INTO belfry_executions VALUES(463547169252311041,1121331110035458,1798873314900,463547169252311041,'ledger.post','orders','ledger.post','{}','','task','shop','QUEUED','',0,1,1798873314900,1798873314900,1798873314911,0,'node-1',1,1798873314911,0,0,0,'handed over: the node shut down','','',0,0,'');
INSERT INTO belfry_executions VALUES(463547169387935638,463547169348427665,1798873314944,463547169387935638,'settle','default','xxl.executor','{"app":"billing","handler":"settleAccounts"}','','manual','dana','QUEUED','',0,1,1798873314944,1798873314944,1798873314947,0,'node-1',1,1798873314947,0,0,0,'handed over: the node shut down','','',0,0,'');
INSERT INTO belfry_executions VALUES(463547169482607500,463547169469800784,1798873314989,463547169482607500,'resize','default','images.resize','{"$templates":true,"key":"${secret:bucket}"}','','manual','dana','RUNNING','',0,1,1798873314989,1798873314989,1798873315004,0,'worker-1',1,1798873315004,0,0,0,'','','',0,0,'');
INSERT INTO belfry_executions VALUES(463547196769781163,463547186299694292,1798873328000,0,'meter','default','ledger.post','{}','','catch_up','','QUEUED','',0,1,1798873328000,1798873328000,0,0,'',0,0,0,0,0,'','','',0,0,'');
CREATE TABLE belfry_attempts (
    execution_id INTEGER NOT NULL,
    number       INTEGER NOT NULL,
    status       TEXT    NOT NULL,
    node         TEXT    NOT NULL,
    started_at   INTEGER NOT NULL,
    finished_at  INTEGER NOT NULL,
    error        TEXT    NOT NULL, exit_code INTEGER,
    PRIMARY KEY (execution_id, number)
) WITHOUT ROWID;
INSERT INTO belfry_attempts VALUES(-463547169199504750,1,'CANCELLED','node-1',1798873314874,1798873335464,'handed over: the node shut down',NULL);
INSERT INTO belfry_attempts VALUES(463547162737886655,1,'RETRY','node-1',1798873311784,1798873311784,'disk full',NULL);
INSERT INTO belfry_attempts VALUES(463547162737886655,2,'FAILED','node-1',1798873312795,1798873312795,'disk full',NULL);
INSERT INTO belfry_attempts VALUES(463547168761049236,1,'CANCELLED','node-1',1798873314647,1798873335464,'handed over: the node shut down',NULL);
INSERT INTO belfry_attempts VALUES(463547168985529239,1,'CANCELLED','node-1',1798873314767,1798873335464,'handed over: the node shut down',NULL);
INSERT INTO belfry_attempts VALUES(463547169128166018,1,'CANCELLED','node-1',1798873314833,1798873335464,'handed over: the node shut down',NULL);
INSERT INTO belfry_attempts VALUES(463547169252311041,1,'CANCELLED','node-1',1798873314911,1798873335464,'handed over: the node shut down',NULL);
INSERT INTO belfry_attempts VALUES(463547169387935638,1,'CANCELLED','node-1',1798873314947,1798873335465,'handed over: the node shut down',NULL);
CREATE TABLE belfry_log_lines (
    execution_id INTEGER NOT NULL,
    attempt      INTEGER NOT NULL,
    number       INTEGER NOT NULL,
    logged_at    INTEGER NOT NULL,
    level        INTEGER NOT NULL,
    text         TEXT    NOT NULL,
    PRIMARY KEY (execution_id, attempt, number)
) WITHOUT ROWID;
INSERT INTO belfry_log_lines VALUES(463547162737886655,1,1,1798873311784,0,'connecting attempt=1');
INSERT INTO belfry_log_lines VALUES(463547162737886655,1,2,1798873311784,8,'disk full');
INSERT INTO belfry_log_lines VALUES(463547162737886655,2,1,1798873312795,0,'connecting attempt=2');
INSERT INTO belfry_log_lines VALUES(463547162737886655,2,2,1798873312795,8,'disk full');
INSERT INTO belfry_log_lines VALUES(463547168444122864,1,1,1798873314515,0,'asking the agent agent=analyst model=small');
INSERT INTO belfry_log_lines VALUES(463547168444122864,1,2,1798873314539,0,'# Digest');
INSERT INTO belfry_log_lines VALUES(463547168444122864,1,3,1798873314539,0,'All invoices went out.');
INSERT INTO belfry_log_lines VALUES(463547168444122864,1,4,1798873314539,0,'tokens used prompt=1200 completion=34 total=1234');
INSERT INTO belfry_log_lines VALUES(463547168761049236,1,1,1798873314647,4,'sending 发票 🧾 customer="O''Brien \\ Sons"');
INSERT INTO belfry_log_lines VALUES(463547169111112370,1,1,1798873314819,0,'processed a record line=1');
INSERT INTO belfry_log_lines VALUES(463547169387935638,1,1,1798873314951,0,'Sent to http://127.0.0.1:44233 with the log id 1798873314948338.');
INSERT INTO belfry_log_lines VALUES(463547169387935638,1,2,1798873335465,0,'This node stops following the run, which goes on at http://127.0.0.1:44233.');
CREATE TABLE belfry_incidents (
    job_id       INTEGER NOT NULL,
    closed_at    INTEGER NOT NULL,
    cause        TEXT    NOT NULL,
    execution_id INTEGER NOT NULL,
    opened_at    INTEGER NOT NULL,
    closed_by    INTEGER NOT NULL,
    untold       INTEGER NOT NULL, seen_at INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (closed_at, job_id, cause)
) WITHOUT ROWID;
INSERT INTO belfry_incidents VALUES(463547162710769441,0,'failed',463547162737886655,1798873312795,0,0,0);
CREATE TABLE belfry_nodes (
    id          TEXT    NOT NULL PRIMARY KEY,
    name        TEXT    NOT NULL,
    version     TEXT    NOT NULL,
    read_only   INTEGER NOT NULL,
    abilities   TEXT    NOT NULL,
    handlers    TEXT    NOT NULL,
    troubles    TEXT    NOT NULL,
    started_at  INTEGER NOT NULL,
    seen_at     INTEGER NOT NULL,
    lease_until INTEGER NOT NULL,
    leaving     INTEGER NOT NULL,
    drained     INTEGER NOT NULL,
    running     INTEGER NOT NULL,
    waiting     INTEGER NOT NULL,
    concurrency INTEGER NOT NULL,
    manual_runs INTEGER NOT NULL
, labels TEXT);
INSERT INTO belfry_nodes VALUES('IBLFOFYY3U6CFKN4PPPG3WB5DN','node-1','devel',0,'{"agent.prompt":"","belfry.failures":"","belfry.prune":"","demo.fail":"","demo.flaky":"","demo.log":"","demo.noop":"","demo.progress":"","invoices.send":"","job 73f5d19524255a437e7d87d1":"2:eef8b467953c12d9b0ae8976","ledger.post":"","xxl.executor":""}','[{"key":"agent.prompt","description":"Ask an agent","function":"github.com/belfry/belfry/scheduler/agent.(*Service).prompt","params":{"fields":[{"name":"agent","label":"Agent","type":"string","max":"128"},{"name":"input","label":"Input","help":"What the agent is asked at each run.","type":"text","required":true}]},"markdown":true},{"key":"belfry.failures","description":"List the jobs that have failed or missed due times lately, with their errors","function":"github.com/belfry/belfry/scheduler/agent.(*Service).failures","params":{"fields":[{"name":"hours","label":"Hours","help":"How far back to look.","type":"integer","default":"24","min":"1","max":"744"},{"name":"group","label":"Group","help":"Only the jobs of this group. Leave it empty for all.","type":"string","max":"128"}]},"tool":true},{"key":"belfry.prune","description":"Delete history that is older than the retention time","function":"github.com/belfry/belfry/scheduler.(*Scheduler).prune","params":{"fields":[]}},{"key":"demo.fail","description":"Fail with an error or a panic","function":"github.com/belfry/belfry/scheduler/builtin.fail","params":{"fields":[{"name":"message","label":"Message","type":"string","default":"connection refused"},{"name":"how","label":"Kind of failure","help":"Only a plain error is retried.","type":"choice","default":"error","options":["error","permanent","panic"]}]}},{"key":"demo.flaky","description":"Fail some attempts at random","function":"github.com/belfry/belfry/scheduler/builtin.failSometimes","params":{"fields":[{"name":"percent","label":"Percentage of attempts that fail","type":"integer","default":"50","min":"0","max":"100"}]}},{"key":"demo.log","description":"Write log lines of every level","function":"github.com/belfry/belfry/scheduler/builtin.writeLines","params":{"fields":[{"name":"lines","label":"Lines","type":"integer","default":"20","min":"1","max":"1000000"},{"name":"per_second","label":"Lines a second","help":"With 0, they are written as fast as possible.","type":"integer","default":"5","min":"0","max":"1000000"},{"name":"text","label":"Text","type":"string","default":"processed a record"}]}},{"key":"demo.noop","description":"Do nothing, successfully","function":"github.com/belfry/belfry/scheduler/builtin.doNothing","params":{"fields":[]}},{"key":"demo.progress","description":"Work through steps and show progress","function":"github.com/belfry/belfry/scheduler/builtin.workThroughSteps","params":{"fields":[{"name":"steps","label":"Steps","type":"integer","default":"10","min":"1","max":"10000"},{"name":"duration","label":"Duration","type":"duration","default":"10s","min":"0s","max":"24h"}]},"tool":true},{"key":"invoices.send","description":"Send invoices","function":"github.com/belfry/belfry/migrations_test.init.func1","params":{"fields":[{"name":"region","label":"Region","type":"string"},{"name":"password","label":"Password","type":"secret"}]}},{"key":"ledger.post","description":"Post to the ledger","function":"github.com/belfry/belfry/migrations_test.init.func2","params":{"fields":[{"name":"password","label":"Password","type":"secret"}]}},{"key":"xxl.executor","description":"Run a handler on an xxl-job executor","function":"github.com/belfry/belfry/scheduler/executor.(*Service).handle","params":{"fields":[{"name":"app","label":"App","help":"The name under which its executors register.","type":"string","required":true,"max":"128"},{"name":"handler","label":"Executor''s handler","help":"The name that the executor knows it by, as in @XxlJob.","type":"string","required":true,"max":"255"},{"name":"param","label":"Param","help":"The text that the handler is given.","type":"text","masked":true,"sent_to":["app"]}]}}]','[{"reason":"no node up","from":1798873309412,"through":1798873311419},{"reason":"no node up","from":1798873321015,"through":1798873335510}]',1798873311412,1798873335510,1798873335511,1,1,0,0,1000,16,'{}');
CREATE TABLE belfry_alert_channels (
    id              INTEGER NOT NULL PRIMARY KEY,
    name            TEXT    NOT NULL,
    folded_name     TEXT    NOT NULL,
    kind            TEXT    NOT NULL,
    language        TEXT    NOT NULL,
    all_jobs        INTEGER NOT NULL,
    job_ids         TEXT    NOT NULL,
    mail            TEXT    NOT NULL,
    host            TEXT    NOT NULL,
    open_url        TEXT    NOT NULL,
    credentials     TEXT    NOT NULL,
    has_secret      INTEGER NOT NULL,
    portal_url      TEXT    NOT NULL,
    version         INTEGER NOT NULL,
    created_at      INTEGER NOT NULL,
    queued          INTEGER NOT NULL,
    delivered       INTEGER NOT NULL,
    next_attempt_at INTEGER NOT NULL,
    claimed_until   INTEGER NOT NULL,
    failures        INTEGER NOT NULL,
    last_error      TEXT    NOT NULL,
    failing_since   INTEGER NOT NULL,
    delivered_at    INTEGER NOT NULL
, doubts INTEGER NOT NULL DEFAULT 0, doubted INTEGER NOT NULL DEFAULT 0, job_groups TEXT, deferrals TEXT, resend_at INTEGER NOT NULL DEFAULT 0);
INSERT INTO belfry_alert_channels VALUES(463547162721062500,'ops','ops','webhook','en',0,'[463547162710769441]','{"host":"","from":"","to":null}','127.0.0.1:45281','','1RJ0SLEUBVAEVkeDZ1xcBKrbBXu/ZUQr2UJCkjFBoXkBqS66WzOHQNsjU531KX0DwZ/u60zLkGtlwgfa7vhdDL4785hjlD1XA2wGhNTHNE6qDEgSeQ0/bVzNBjqIDvJvwd2d6eicw4upQa+k',1,'',1,1798873311765,1,1,1798873318444,0,0,'',0,1798873314444,0,0,NULL,NULL,0);
INSERT INTO belfry_alert_channels VALUES(463547169551910512,'people','people','webhook','en',0,'[]','{"host":"","from":"","to":null}','127.0.0.1:34393','','Gl3D9fa7spWJbvuf4+d3Og7Sjgk1dMaR5GUp2wMASBfTVMy4yFL/OL0GcCTznGmrJUO9NW+JaSkDJu2/',0,'',1,1798873315022,1,1,1798873326975,0,0,'',0,1798873322975,0,0,'["hr"]',NULL,0);
CREATE TABLE belfry_alerts (
    channel_id   INTEGER NOT NULL,
    number       INTEGER NOT NULL,
    event        TEXT    NOT NULL,
    job_id       INTEGER NOT NULL,
    job_name     TEXT    NOT NULL,
    job_group    TEXT    NOT NULL,
    execution_id INTEGER NOT NULL,
    detail       TEXT    NOT NULL,
    happened_at  INTEGER NOT NULL, unconfirmed INTEGER NOT NULL DEFAULT 0, job_owner TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (channel_id, number)
) WITHOUT ROWID;
INSERT INTO belfry_alerts VALUES(463547162721062500,1,'failed',463547162710769441,'archive','default',463547162737886655,'disk full',1798873312795,0,'');
INSERT INTO belfry_alerts VALUES(463547169551910512,1,'calendar_ended',463547169556014290,'payroll','hr',0,'2020-12-31 office',1798873321442,0,'');
CREATE TABLE belfry_agents (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    name          TEXT    NOT NULL,
    folded_name   TEXT    NOT NULL,
    base_url      TEXT    NOT NULL,
    model         TEXT    NOT NULL,
    system_prompt TEXT    NOT NULL,
    api_key       TEXT    NOT NULL,
    tools         TEXT    NOT NULL,
    max_steps     INTEGER NOT NULL,
    enabled       INTEGER NOT NULL,
    version       INTEGER NOT NULL,
    created_at    INTEGER NOT NULL,
    updated_at    INTEGER NOT NULL
, extra_body TEXT NOT NULL DEFAULT '');
INSERT INTO belfry_agents VALUES(1,'analyst','analyst','http://127.0.0.1:45559/v1','small','','AXflTfKYKuUWI/3CCjNTLaZAgQZZxwYcmL0vH/Z50kIJNJrY+hNi6mJ1qfFiiZqoPeBbem0=','[]',8,1,1,1798873314454,1798873314454,'');
CREATE TABLE belfry_agent_roles (
    agent_id INTEGER NOT NULL REFERENCES belfry_agents (id) ON DELETE CASCADE,
    role     TEXT    NOT NULL REFERENCES belfry_roles (name) ON DELETE CASCADE,
    PRIMARY KEY (agent_id, role)
) WITHOUT ROWID;
INSERT INTO belfry_agent_roles VALUES(1,'finance');
CREATE TABLE belfry_token_counts (
    execution_id INTEGER NOT NULL REFERENCES belfry_executions (id) ON DELETE CASCADE,
    attempt      INTEGER NOT NULL,
    prompt       INTEGER NOT NULL,
    completion   INTEGER NOT NULL,
    PRIMARY KEY (execution_id, attempt)
) WITHOUT ROWID;
INSERT INTO belfry_token_counts VALUES(463547168444122864,1,1200,34);
CREATE TABLE belfry_installation (
    id        INTEGER NOT NULL PRIMARY KEY,
    token     TEXT    NOT NULL,
    key_check TEXT    NOT NULL DEFAULT ''
, freeze_revision INTEGER NOT NULL DEFAULT 0);
INSERT INTO belfry_installation VALUES(1,'7CDB40E9','mbfxQfpJWf1syHyZY5Xp5RF7QfVlq/jYet8wj78JqYCv4A==',1798873314721);
CREATE TABLE belfry_compatibility (
    id              INTEGER NOT NULL PRIMARY KEY,
    needs_migration INTEGER NOT NULL,
    advice          TEXT    NOT NULL
);
INSERT INTO belfry_compatibility VALUES(1,7,'');
CREATE TABLE belfry_incomplete_logs (
    execution_id INTEGER NOT NULL,
    attempt      INTEGER NOT NULL,
    PRIMARY KEY (execution_id, attempt)
) WITHOUT ROWID;
INSERT INTO belfry_incomplete_logs VALUES(463547162737886655,2);
CREATE TABLE belfry_queue (
    job_id         INTEGER NOT NULL,
    slot           INTEGER NOT NULL,
    execution_id   INTEGER NOT NULL,
    owner          TEXT    NOT NULL,
    epoch          INTEGER NOT NULL,
    lane           INTEGER NOT NULL,
    need           TEXT    NOT NULL,
    not_before     INTEGER NOT NULL,
    policy         TEXT    NOT NULL,
    secrets        TEXT    NOT NULL,
    from_code      INTEGER NOT NULL,
    is_manual      INTEGER NOT NULL,
    sets_next_due  INTEGER NOT NULL,
    cancelled      INTEGER NOT NULL,
    has_slow_check INTEGER NOT NULL,
    expected_at    INTEGER NOT NULL,
    started_at     INTEGER NOT NULL,
    waited         INTEGER NOT NULL,
    losses         INTEGER NOT NULL,
    retries        INTEGER NOT NULL, awaited INTEGER NOT NULL DEFAULT 0, replaced INTEGER NOT NULL DEFAULT 0, backlog_id INTEGER NOT NULL DEFAULT 0, pool TEXT NOT NULL DEFAULT '', frozen_by INTEGER NOT NULL DEFAULT 0, confirmed_at INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (job_id, slot)
) WITHOUT ROWID;
INSERT INTO belfry_queue VALUES(-463547169190850078,463547169199504750,-463547169199504750,'',1,0,'ledger.post#IBLFOFYY3U',1798873314864,'{"format":4,"retry_interval":10000,"late_limit":3600000,"pool":"ledger"}','OkqyGyz8108m90h8fI8H0GF4jfohmDCAsCDit3otgPD1QE/ZHDoeGaTqa47X3lNUB2PQ5oufHuFgvA==',0,0,0,0,0,1798873314864,1798873314874,0,0,0,0,0,0,'ledger',0,0);
INSERT INTO belfry_queue VALUES(1121331110035458,463547169252311041,463547169252311041,'',1,10,'ledger.post',1798873314900,'{"max_retries":2,"retry_interval":10000}','wfNPgyHhXqP+T04zDmhqOWZwfW5MOmZhkWhxwa67aubclxb+9K/EvWztRsYuhcHk9GXGQ1+LQT4c9Q==',0,0,0,0,0,1798873314900,1798873314911,0,0,0,0,0,0,'',0,0);
INSERT INTO belfry_queue VALUES(463547168725399035,0,463547168761049236,'',1,0,'invoices.send',1798873335464,'{"format":2,"retry_interval":10000,"late_limit":3600000}','3WZSJpPAGRl1KCXILL8oRkdt0KO44OeRVPnHQKa3ft4M7ZaHFQriAYq+exQY0kjBW3QHyfFoWgVG2A==',0,1,0,0,0,1798873314645,1798873314647,0,0,0,0,0,0,'',0,0);
INSERT INTO belfry_queue VALUES(463547168924522236,0,463547168985529239,'',1,0,'ledger.post',1798873335464,'{"format":2,"retry_interval":10000,"late_limit":3600000}','',0,0,0,0,0,1798873314752,1798873314767,0,0,0,1,0,463547168970876057,'',0,0);
INSERT INTO belfry_queue VALUES(463547169035584758,0,463547169128166018,'',1,0,'ledger.post',1798873335464,'{"format":2,"retry_interval":10000,"late_limit":3600000}','',0,0,0,0,0,1798873314820,1798873314833,0,0,0,1,0,0,'',0,0);
INSERT INTO belfry_queue VALUES(463547169182641711,0,463547169190850078,'',1,9,'ledger.post',9223372036854775807,'{"format":4,"retry_interval":10000,"expected_duration":3600000,"late_limit":3600000,"pool":"ledger","fan_out":{"shards":3,"parallel":1}}','OkqyGyz8108m90h8fI8H0GF4jfohmDCAsCDit3otgPD1QE/ZHDoeGaTqa47X3lNUB2PQ5oufHuFgvA==',0,1,0,0,1,1798873314850,1798873314853,0,0,0,0,0,0,'ledger',0,0);
INSERT INTO belfry_queue VALUES(463547169348427665,0,463547169387935638,'',1,0,'xxl.executor',1798873335465,'{"format":2,"retry_interval":10000,"late_limit":3600000}','',0,1,0,0,0,1798873314944,1798873314947,0,0,0,0,0,0,'',0,0);
INSERT INTO belfry_queue VALUES(463547169469800784,0,463547169482607500,'wPA553R6RIOAUQUN6DFMFOC3P67',0,0,'images.resize',1798873314989,'{"format":3,"retry_interval":10000,"late_limit":3600000,"templates":true}','',0,1,0,0,0,1798873314989,1798873315004,0,0,0,0,0,0,'',0,0);
INSERT INTO belfry_queue VALUES(463547186299694292,0,463547196769781163,'',0,0,'ledger.post',1798873333456,'{"retry_interval":10000}','',0,0,0,0,0,1798873333457,0,0,0,0,1,0,463547186299694292,'',0,0);
CREATE TABLE belfry_slow_checks (
    execution_id INTEGER NOT NULL PRIMARY KEY,
    job_id       INTEGER NOT NULL,
    slot         INTEGER NOT NULL,
    slow_at      INTEGER NOT NULL
);
INSERT INTO belfry_slow_checks VALUES(463547169190850078,463547169182641711,0,1798876914853);
CREATE TABLE belfry_refusals (
    job_id  INTEGER NOT NULL,
    node_id TEXT    NOT NULL,
    cause   TEXT    NOT NULL,
    PRIMARY KEY (job_id, node_id)
) WITHOUT ROWID;
INSERT INTO belfry_refusals VALUES(463547168912053264,'IBLFOFYY3U6CFKN4PPPG3WB5DN','the node lacks the job''s labels');
CREATE TABLE belfry_unsealed (
    job_id    INTEGER NOT NULL PRIMARY KEY,
    listing   INTEGER NOT NULL,
    listed_at INTEGER NOT NULL,
    manual_id INTEGER NOT NULL
);
INSERT INTO belfry_unsealed VALUES(463547162710769441,1,0,0);
CREATE TABLE belfry_secrets (
    id               INTEGER PRIMARY KEY AUTOINCREMENT,
    name             TEXT    NOT NULL,
    folded_name      TEXT    NOT NULL,
    value            TEXT    NOT NULL,
    send_to          TEXT    NOT NULL,
    handlers         TEXT    NOT NULL,
    job_groups       TEXT    NOT NULL,
    version          INTEGER NOT NULL,
    value_changed_by TEXT    NOT NULL,
    value_changed_at INTEGER NOT NULL,
    created_at       INTEGER NOT NULL,
    updated_at       INTEGER NOT NULL
);
INSERT INTO belfry_secrets VALUES(1,'bucket','bucket','+A9gmllXh5FGFi6xNa7tDlevbCAKhP2mLVQVRIp4lGayYNW6pBGRsbgs','[]','["images.resize"]','[]',1,'ann',1798873314981,1798873314981,1798873314981);
CREATE TABLE belfry_alert_standings (
    channel_id   INTEGER NOT NULL,
    job_id       INTEGER NOT NULL,
    event        TEXT    NOT NULL,
    execution_id INTEGER NOT NULL,
    detail       TEXT    NOT NULL,
    changed_at   INTEGER NOT NULL,
    relapses     INTEGER NOT NULL,
    began_at     INTEGER NOT NULL,
    causes       TEXT    NOT NULL,
    calm         INTEGER NOT NULL,
    told_at      INTEGER NOT NULL,
    review_at    INTEGER NOT NULL,
    PRIMARY KEY (channel_id, job_id)
) WITHOUT ROWID;
INSERT INTO belfry_alert_standings VALUES(463547162721062500,463547162710769441,'failed',463547162737886655,'disk full',1798873312795,0,1798873312795,'["failed"]',0,1798873312795,1798959712795);
CREATE TABLE belfry_calendars (
    id                 INTEGER PRIMARY KEY AUTOINCREMENT,
    name               TEXT    NOT NULL,
    folded_name        TEXT    NOT NULL,
    working_week       TEXT    NOT NULL,
    days_off           TEXT    NOT NULL,
    extra_working_days TEXT    NOT NULL,
    known_until        TEXT    NOT NULL,
    version            INTEGER NOT NULL,
    updated_by         TEXT    NOT NULL,
    created_at         INTEGER NOT NULL,
    updated_at         INTEGER NOT NULL
);
INSERT INTO belfry_calendars VALUES(1,'office','office','["MON","TUE","WED","THU","FRI"]','[{"date":"2020-10-08","name":"国庆节"}]','[{"date":"2020-10-10"}]','2020-12-31',1,'ann',1798873315015,1798873315015);
CREATE TABLE belfry_calendar_alerts (
    channel_id INTEGER NOT NULL,
    warning    TEXT    NOT NULL,
    PRIMARY KEY (channel_id, warning)
) WITHOUT ROWID;
INSERT INTO belfry_calendar_alerts VALUES(463547169551910512,'calendar_ended 2020-12-31 office');
CREATE TABLE belfry_catch_ups (
    job_id  INTEGER NOT NULL PRIMARY KEY,
    spans   TEXT    NOT NULL,
    stalled INTEGER NOT NULL
);
INSERT INTO belfry_catch_ups VALUES(463547186299694292,'[{"first":1798873329000,"last":1798873330000,"count":2,"reason":"no node up","version":2}]',0);
CREATE TABLE belfry_backfills (
    id           INTEGER NOT NULL PRIMARY KEY,
    job_id       INTEGER NOT NULL,
    actor        TEXT    NOT NULL,
    from_at      INTEGER NOT NULL,
    to_at        INTEGER NOT NULL,
    which        TEXT    NOT NULL,
    at_once      INTEGER NOT NULL,
    schedule     TEXT    NOT NULL,
    total        INTEGER NOT NULL,
    enqueued     INTEGER NOT NULL,
    reached_at   INTEGER NOT NULL,
    succeeded    INTEGER NOT NULL,
    failed       INTEGER NOT NULL,
    skipped      INTEGER NOT NULL,
    cancelled    INTEGER NOT NULL,
    cancelled_by TEXT    NOT NULL,
    cancelled_at INTEGER NOT NULL,
    created_at   INTEGER NOT NULL,
    finished_at  INTEGER NOT NULL
);
INSERT INTO belfry_backfills VALUES(463547168970876057,463547168924522236,'ann',1582848000000,1583107200000,'missing',1,'fdc68dea199bee1f058368a6',3,1,1582912800000,0,0,0,0,'',0,1798873314745,0);
CREATE TABLE belfry_backfill_times (
    backfill_id INTEGER NOT NULL,
    page        INTEGER NOT NULL,
    times       TEXT    NOT NULL,
    PRIMARY KEY (backfill_id, page)
);
INSERT INTO belfry_backfill_times VALUES(463547168970876057,0,'[1582912800000,1582999200000,1583085600000]');
CREATE TABLE belfry_pools (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    name        TEXT    NOT NULL,
    folded_name TEXT    NOT NULL,
    places      INTEGER NOT NULL,
    version     INTEGER NOT NULL,
    created_at  INTEGER NOT NULL,
    updated_at  INTEGER NOT NULL
);
INSERT INTO belfry_pools VALUES(1,'ledger','ledger',1,1,1798873314842,1798873314842);
CREATE TABLE belfry_freezes (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    job_groups    TEXT    NOT NULL,
    folded_groups TEXT    NOT NULL,
    starts_at     INTEGER NOT NULL,
    ends_at       INTEGER NOT NULL,
    reason        TEXT    NOT NULL,
    deleted       INTEGER NOT NULL,
    version       INTEGER NOT NULL,
    created_by    TEXT    NOT NULL,
    created_at    INTEGER NOT NULL,
    updated_at    INTEGER NOT NULL
);
INSERT INTO belfry_freezes VALUES(1,'["shop"]','["shop"]',5685379200000,5685465600000,'Moving the warehouse',0,1,'ann',1798873314721,1798873314721);
CREATE TABLE belfry_runs (
    root_id           INTEGER NOT NULL PRIMARY KEY,
    job_id            INTEGER NOT NULL,
    listed_at         INTEGER NOT NULL,
    scheduled_at      INTEGER NOT NULL,
    last_scheduled_at INTEGER NOT NULL,
    zone              TEXT    NOT NULL,
    confirmed_at      INTEGER NOT NULL,
    in_backfill       INTEGER NOT NULL,
    status            TEXT    NOT NULL,
    cancelled         INTEGER NOT NULL,
    finished_at       INTEGER NOT NULL,
    look_at           INTEGER NOT NULL,
    steps             TEXT    NOT NULL,
    resumes           TEXT
);
INSERT INTO belfry_runs VALUES(463547169111112370,463547169021175476,1798873314812,1798873314812,1798873314812,'UTC',0,0,'RUNNING',0,0,0,'[{"job":463547169021175476,"group":"default","name":"extract","version":1,"execution":463547169111112370,"status":"SUCCESS"},{"job":463547169035584758,"group":"default","name":"load","after":[0],"when":"succeeded","execution":463547169128166018,"status":"QUEUED"},{"job":463547169084050129,"group":"default","name":"publish","after":[1],"when":"succeeded","version":1}]',NULL);
CREATE TABLE belfry_fan_outs (
    execution_id INTEGER NOT NULL PRIMARY KEY,
    total        INTEGER NOT NULL,
    ended        INTEGER NOT NULL,
    parallel     INTEGER NOT NULL,
    resumes      INTEGER NOT NULL,
    next_index   INTEGER NOT NULL
);
INSERT INTO belfry_fan_outs VALUES(463547169190850078,3,1,1,0,2);
CREATE TABLE belfry_parts (
    id                 INTEGER NOT NULL PRIMARY KEY,
    execution_id       INTEGER NOT NULL,
    number             INTEGER NOT NULL,
    total              INTEGER NOT NULL,
    item               TEXT    NOT NULL,
    pin                TEXT    NOT NULL DEFAULT '',
    status             TEXT    NOT NULL,
    started_at         INTEGER NOT NULL DEFAULT 0,
    finished_at        INTEGER NOT NULL DEFAULT 0,
    node               TEXT    NOT NULL DEFAULT '',
    attempt            INTEGER NOT NULL DEFAULT 0,
    attempt_started_at INTEGER NOT NULL DEFAULT 0,
    progress_done      INTEGER NOT NULL DEFAULT 0,
    progress_total     INTEGER NOT NULL DEFAULT 0,
    unresponsive       INTEGER NOT NULL DEFAULT 0,
    summary            TEXT    NOT NULL,
    result             TEXT    NOT NULL
);
INSERT INTO belfry_parts VALUES(-463547169199504751,463547169190850078,2,3,'东','','QUEUED',0,0,'',0,0,0,0,0,'','');
INSERT INTO belfry_parts VALUES(-463547169199504750,463547169190850078,1,3,'south','','QUEUED',1798873314874,0,'node-1',1,1798873314874,0,0,0,'handed over: the node shut down','');
INSERT INTO belfry_parts VALUES(-463547169199504749,463547169190850078,0,3,'north','','SUCCESS',1798873314864,1798873314864,'node-1',1,1798873314864,0,0,0,'','posted before the dump');
CREATE TABLE belfry_deadline_watches (
    job_id         INTEGER NOT NULL PRIMARY KEY,
    deadline       INTEGER NOT NULL,
    judged_through INTEGER NOT NULL,
    check_at       INTEGER NOT NULL
);
INSERT INTO belfry_deadline_watches VALUES(463547169556014290,7200000,1798873315044,1798880517430);
CREATE TABLE belfry_workers (
    id          TEXT    NOT NULL PRIMARY KEY,
    token_id    INTEGER NOT NULL,
    name        TEXT    NOT NULL,
    labels      TEXT    NOT NULL,
    handlers    TEXT    NOT NULL,
    concurrency INTEGER NOT NULL,
    started_at  INTEGER NOT NULL,
    up_since    INTEGER NOT NULL,
    heard_at    INTEGER NOT NULL,
    alive_until INTEGER NOT NULL,
    drained     INTEGER NOT NULL,
    stopped     INTEGER NOT NULL
);
INSERT INTO belfry_workers VALUES('wPA553R6RIOAUQUN6DFMFOC3P67',3,'worker-1','{}','["88cd6ff5d6d9f417c8b944b21dd30047"]',1,1798873314978,1798873314978,1798873314981,1798873615981,0,0);
CREATE TABLE belfry_worker_handlers (
    digest       TEXT    NOT NULL PRIMARY KEY,
    announcement TEXT    NOT NULL,
    served_since INTEGER NOT NULL,
    announced_at INTEGER NOT NULL
);
INSERT INTO belfry_worker_handlers VALUES('88cd6ff5d6d9f417c8b944b21dd30047','{"key":"images.resize","params_schema":{"properties":{"key":{"type":"string","writeOnly":true}}}}',1798873314978,1798873314978);
CREATE TABLE belfry_worker_attempts (
    execution_id INTEGER NOT NULL,
    attempt      INTEGER NOT NULL,
    job_id       INTEGER NOT NULL,
    slot         INTEGER NOT NULL,
    worker_id    TEXT    NOT NULL,
    epoch        INTEGER NOT NULL,
    given_at     INTEGER NOT NULL,
    timeout_at   INTEGER NOT NULL,
    lease_until  INTEGER NOT NULL,
    secrets      TEXT    NOT NULL,
    confirmed    INTEGER NOT NULL DEFAULT 0,
    lost         INTEGER NOT NULL DEFAULT 0,
    told_at      INTEGER NOT NULL DEFAULT 0,
    last_line    INTEGER NOT NULL DEFAULT 0,
    log_bytes    INTEGER NOT NULL DEFAULT 0,
    tail_from    INTEGER NOT NULL DEFAULT 0,
    lines_cut    INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (execution_id, attempt)
);
INSERT INTO belfry_worker_attempts VALUES(463547169482607500,1,463547169469800784,0,'wPA553R6RIOAUQUN6DFMFOC3P67',0,1798873315006,0,1798873615013,'OJfVLqZZcAFYHsdRW53p9yZV7ep/FMBZAMlqM9jz/qQSy3byRS5mahk9aMNhAr4Zk5eMoX3fpGZVARYa8pNmkS4PlRv0',0,0,0,0,0,0,0);
CREATE TABLE belfry_executors (
    app           TEXT    NOT NULL,
    address       TEXT    NOT NULL,
    names_app     INTEGER NOT NULL,
    handlers      TEXT    NOT NULL,
    registered_at INTEGER NOT NULL,
    seen_at       INTEGER NOT NULL,
    PRIMARY KEY (app, address)
);
INSERT INTO belfry_executors VALUES('billing','http://127.0.0.1:44233',0,'settleAccounts',1798873314921,1798873314921);
CREATE TABLE belfry_executor_runs (
    log_id       INTEGER NOT NULL PRIMARY KEY,
    execution_id INTEGER NOT NULL,
    attempt      INTEGER NOT NULL,
    ordinal      INTEGER NOT NULL,
    app          TEXT    NOT NULL,
    address      TEXT    NOT NULL,
    names_app    INTEGER NOT NULL,
    job_key      INTEGER NOT NULL,
    held_key     INTEGER,
    sent_at      INTEGER NOT NULL,
    deadline     INTEGER NOT NULL,
    ending       TEXT    NOT NULL,
    message      TEXT    NOT NULL,
    ended_at     INTEGER NOT NULL,
    to_kill      INTEGER NOT NULL
);
INSERT INTO belfry_executor_runs VALUES(1798873314948338,463547169387935638,1,1,'billing','http://127.0.0.1:44233',0,1961817330,1961817330,1798873314949,0,'','',0,0);
CREATE TABLE belfry_group_grants (
    user_id   INTEGER NOT NULL,
    role      TEXT    NOT NULL,
    job_group TEXT    NOT NULL,
    PRIMARY KEY (user_id, role, job_group),
    FOREIGN KEY (user_id) REFERENCES belfry_users (id) ON DELETE CASCADE,
    FOREIGN KEY (role) REFERENCES belfry_roles (name) ON DELETE CASCADE
);
INSERT INTO belfry_group_grants VALUES(3,'editor','shop');
INSERT INTO belfry_group_grants VALUES(4,'editor','shop');
CREATE TABLE belfry_identities (
    user_id       INTEGER NOT NULL PRIMARY KEY REFERENCES belfry_users (id) ON DELETE CASCADE,
    hash          TEXT    NOT NULL, -- Of the issuer and the subject, so that no collation takes two for one.
    issuer        TEXT    NOT NULL,
    subject       TEXT    NOT NULL,
    tokens_end_at INTEGER NOT NULL
);
INSERT INTO belfry_identities VALUES(4,'a2caa2d2cb945dd537b6ed57a10282cd2f97d8db9d7f6945731e9d54e66173c1','https://sso.example','248289761001',1798876914687);
CREATE TABLE belfry_claim_mappings (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    claim       TEXT    NOT NULL,
    value       TEXT    NOT NULL,
    role        TEXT    NOT NULL,
    group_names TEXT    NOT NULL, -- One a line. None is all groups.
    version     INTEGER NOT NULL
);
INSERT INTO belfry_claim_mappings VALUES(1,'groups','shop-team','editor','shop',1);
CREATE TABLE belfry_claim_matches (
    user_id    INTEGER NOT NULL REFERENCES belfry_users (id) ON DELETE CASCADE,
    mapping_id INTEGER NOT NULL REFERENCES belfry_claim_mappings (id) ON DELETE CASCADE,
    PRIMARY KEY (user_id, mapping_id)
);
INSERT INTO belfry_claim_matches VALUES(4,1);
CREATE TABLE belfry_used_states (
    hash       TEXT    NOT NULL PRIMARY KEY,
    expires_at INTEGER NOT NULL
);
INSERT INTO belfry_used_states VALUES('817d7b0e4b0175bb68181b6f166e4d945c6c657e8c67539affbf9a09cac20281',1798876914679);
CREATE TABLE belfry_sign_in_links (
    user_id    INTEGER NOT NULL PRIMARY KEY REFERENCES belfry_users (id) ON DELETE CASCADE,
    hash       TEXT    NOT NULL,
    expires_at INTEGER NOT NULL
);
INSERT INTO belfry_sign_in_links VALUES(1,'b1e2db4df63f099c18f6a847c055947bfeadcc748952d505d9c0b0131c338ef7',1798874214693);
CREATE TABLE belfry_group_limits (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    job_group    TEXT    NOT NULL,
    folded_group TEXT    NOT NULL,
    handlers     TEXT    NOT NULL,
    urls         TEXT    NOT NULL,
    secrets      TEXT    NOT NULL,
    agents       TEXT    NOT NULL,
    pools        TEXT    NOT NULL,
    version      INTEGER NOT NULL,
    created_at   INTEGER NOT NULL,
    updated_at   INTEGER NOT NULL
);
INSERT INTO belfry_group_limits VALUES(1,'shop','shop','["demo.*"]','["https://shop.example/hooks"]','[]','[]','[]',1,1798873314660,1798873314660);
CREATE TABLE belfry_task_kinds (
    id           INTEGER NOT NULL PRIMARY KEY,
    job_group    TEXT    NOT NULL,
    folded_group TEXT    NOT NULL,
    handler      TEXT    NOT NULL
);
INSERT INTO belfry_task_kinds VALUES(683330036048952,'orders','orders','demo.noop');
INSERT INTO belfry_task_kinds VALUES(1121331110035458,'orders','orders','ledger.post');
CREATE TABLE belfry_tasks (
    execution_id INTEGER NOT NULL PRIMARY KEY,
    kind_id      INTEGER NOT NULL,
    task_key     TEXT    NOT NULL,
    policy       TEXT    NOT NULL,
    pool_id      INTEGER NOT NULL,
    secrets      TEXT    NOT NULL
);
INSERT INTO belfry_tasks VALUES(463547169252311041,1121331110035458,'order-1','{"max_retries":2,"retry_interval":10000}',0,'wfNPgyHhXqP+T04zDmhqOWZwfW5MOmZhkWhxwa67aubclxb+9K/EvWztRsYuhcHk9GXGQ1+LQT4c9Q==');
CREATE TABLE belfry_task_keys (
    kind_id      INTEGER NOT NULL,
    task_key     TEXT    NOT NULL,
    execution_id INTEGER NOT NULL,
    holds_for    INTEGER NOT NULL,
    ended_at     INTEGER NOT NULL,
    check_at     INTEGER NOT NULL,
    PRIMARY KEY (kind_id, task_key)
);
INSERT INTO belfry_task_keys VALUES(1121331110035458,'order-1',463547169252311041,86400000,0,1798959714900);
CREATE TABLE belfry_task_arrivals (
    execution_id INTEGER NOT NULL PRIMARY KEY,
    task_key     TEXT    NULL,
    arrived_at   INTEGER NOT NULL,
    secrets      TEXT    NOT NULL,
    task         TEXT    NOT NULL
);
CREATE TABLE belfry_task_ids (
    id         INTEGER NOT NULL PRIMARY KEY,
    last_block INTEGER NOT NULL
);
INSERT INTO belfry_task_ids VALUES(1,1798873314879);
CREATE TABLE belfry_tallies (
    hour_at INTEGER NOT NULL,
    status  TEXT    NOT NULL,
    writer  TEXT    NOT NULL,
    total   INTEGER NOT NULL,
    kind_id INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (hour_at, status, writer, kind_id)
) WITHOUT ROWID;
INSERT INTO belfry_tallies VALUES(1798873200000,'FAILED','YOUCUNVIZN45YTSRZUK4XLBZ4F',1,0);
INSERT INTO belfry_tallies VALUES(1798873200000,'SUCCESS','YOUCUNVIZN45YTSRZUK4XLBZ4F',2,0);
INSERT INTO belfry_tallies VALUES(1798873200000,'SUCCESS','YOUCUNVIZN45YTSRZUK4XLBZ4F',1,683330036048952);
CREATE TABLE belfry_job_sources (
    job_id     INTEGER NOT NULL PRIMARY KEY,
    file       TEXT    NOT NULL,
    version    INTEGER NOT NULL,
    enabled    BOOLEAN,
    applied_by TEXT    NOT NULL,
    applied_at INTEGER NOT NULL
);
INSERT INTO belfry_job_sources VALUES(463547168912053264,'jobs/media.yaml',1,1,'ann',1798873314717);
CREATE TABLE belfry_requests (
    digest     TEXT    NOT NULL PRIMARY KEY,
    started_id INTEGER NOT NULL,
    created_at INTEGER NOT NULL
);
INSERT INTO belfry_requests VALUES('333f03a712ace238fd2ea9486657398901b88a47179c5f65d32c9137bee60b7c',463547168970876057,1798873314745);
CREATE TABLE belfry_traceparents (
    execution_id INTEGER NOT NULL PRIMARY KEY,
    traceparent  TEXT    NOT NULL
);
INSERT INTO belfry_traceparents VALUES(463547169252311041,'00-5b1e0c7a9d3f48e2a6c4b8d0f2e1a3c5-7d2c4e6f8a0b1c3d-01');
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('belfry_migrations',48);
INSERT INTO sqlite_sequence VALUES('belfry_audit_events',59);
INSERT INTO sqlite_sequence VALUES('belfry_users',5);
INSERT INTO sqlite_sequence VALUES('belfry_tokens',3);
INSERT INTO sqlite_sequence VALUES('belfry_agents',1);
INSERT INTO sqlite_sequence VALUES('belfry_group_limits',1);
INSERT INTO sqlite_sequence VALUES('belfry_claim_mappings',1);
INSERT INTO sqlite_sequence VALUES('belfry_freezes',1);
INSERT INTO sqlite_sequence VALUES('belfry_pools',1);
INSERT INTO sqlite_sequence VALUES('belfry_secrets',1);
INSERT INTO sqlite_sequence VALUES('belfry_calendars',1);
CREATE UNIQUE INDEX belfry_users_by_name ON belfry_users (folded_name);
CREATE INDEX belfry_sign_ins_by_user ON belfry_sign_ins (user_id);
CREATE UNIQUE INDEX belfry_tokens_by_hash ON belfry_tokens (hash);
CREATE INDEX belfry_tokens_by_user ON belfry_tokens (user_id);
CREATE INDEX belfry_audit_by_time ON belfry_audit_events (happened_at, id);
CREATE INDEX belfry_audit_by_actor ON belfry_audit_events (actor, happened_at, id);
CREATE INDEX belfry_audit_by_action ON belfry_audit_events (action, happened_at, id);
CREATE INDEX belfry_audit_by_subject ON belfry_audit_events (subject_kind, subject_id, happened_at, id);
CREATE UNIQUE INDEX jobs_name ON belfry_jobs (deleted_in, folded_name, folded_group);
CREATE INDEX jobs_handler ON belfry_jobs (deleted_in, handler);
CREATE INDEX jobs_revision ON belfry_jobs (revision);
CREATE INDEX jobs_disabled_until ON belfry_jobs (disabled_until);
CREATE INDEX marks_next_due ON belfry_marks (next_due_at);
CREATE INDEX marks_catch_up ON belfry_marks (catch_up_at);
CREATE INDEX marks_need ON belfry_marks (need);
CREATE UNIQUE INDEX executions_due ON belfry_executions (job_id, listed_at, manual_id);
CREATE INDEX executions_time ON belfry_executions (listed_at);
CREATE INDEX executions_status ON belfry_executions (status, listed_at);
CREATE INDEX executions_mishap ON belfry_executions (mishap, listed_at, manual_id);
CREATE INDEX executions_reach ON belfry_executions (reach, listed_at, id, last_scheduled_at);
CREATE INDEX executions_node ON belfry_executions (node, listed_at);
CREATE INDEX executions_trigger ON belfry_executions (triggered_by, listed_at);
CREATE INDEX incidents_untold ON belfry_incidents (untold);
CREATE UNIQUE INDEX alert_channels_name ON belfry_alert_channels (folded_name);
CREATE UNIQUE INDEX agents_name ON belfry_agents (folded_name);
CREATE INDEX slow_checks_time ON belfry_slow_checks (slow_at);
CREATE INDEX refusals_node ON belfry_refusals (node_id);
CREATE INDEX marks_job_number ON belfry_marks (job_number);
CREATE UNIQUE INDEX secrets_name ON belfry_secrets (folded_name);
CREATE INDEX belfry_attempts_node ON belfry_attempts (node, execution_id);
CREATE INDEX belfry_audit_by_user ON belfry_audit_events (actor, actor_id, happened_at, id);
CREATE INDEX belfry_audit_by_job ON belfry_audit_events (job_id, happened_at, id);
CREATE INDEX alert_standings_review ON belfry_alert_standings (review_at);
CREATE UNIQUE INDEX calendars_name ON belfry_calendars (folded_name);
CREATE INDEX backfills_job ON belfry_backfills (job_id, id);
CREATE INDEX backfills_finished ON belfry_backfills (finished_at, job_id);
CREATE UNIQUE INDEX pools_name ON belfry_pools (folded_name);
CREATE INDEX queue_lines ON belfry_queue (owner, lane, frozen_by, pool, need, not_before, job_id, slot);
CREATE INDEX runs_job ON belfry_runs (job_id, listed_at);
CREATE INDEX runs_look ON belfry_runs (look_at);
CREATE INDEX jobs_root ON belfry_jobs (root_id);
CREATE UNIQUE INDEX parts_number ON belfry_parts (execution_id, number);
CREATE INDEX parts_status ON belfry_parts (execution_id, status, number);
CREATE INDEX deadline_watches_time ON belfry_deadline_watches (check_at);
CREATE INDEX workers_token ON belfry_workers (token_id);
CREATE UNIQUE INDEX executor_runs_execution ON belfry_executor_runs (execution_id, ordinal);
CREATE UNIQUE INDEX executor_runs_held ON belfry_executor_runs (address, held_key);
CREATE INDEX belfry_group_grants_by_role ON belfry_group_grants (role);
CREATE UNIQUE INDEX identities_by_hash ON belfry_identities (hash);
CREATE INDEX claim_matches_by_mapping ON belfry_claim_matches (mapping_id);
CREATE UNIQUE INDEX group_limits_group ON belfry_group_limits (folded_group);
CREATE INDEX tasks_key ON belfry_tasks (task_key, kind_id);
CREATE INDEX task_keys_check ON belfry_task_keys (check_at);
CREATE INDEX task_arrivals_key ON belfry_task_arrivals (task_key);
CREATE INDEX requests_created ON belfry_requests (created_at);
COMMIT;
