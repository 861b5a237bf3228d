-- mysql/00001_access.sql 0f5e56afa0ae7f88ba0ff0c4327301ee495ed840467c22aa1a5069d961507f57
-- mysql/00002_scheduler.sql 2defda75f036bb2791e8bff7e9dcbd5003b329c62a8672509219615c3f83acb4
-- mysql/00003_alerts.sql dcbb27f2f0e707fa22bf7772af954bc81c178c1090698c03581672a640cffe99
-- mysql/00004_agents.sql 70d3dcb2a794d9396cecec0879252e4407b7c4e660fd3818fee805496fed073b
-- mysql/00005_installation.sql b8c79790f58bd2707d13d27faa574d5a3a5ceb9b2280b0f7c1883d5c4a3abc81
-- mysql/00006_fence.sql db5e6be32765b6a4e2467053b926cf599782a6a62e1401861044c354fc5defe8
-- mysql/00007_compatibility.sql b0479b7eb88e3ef3a65f6470d8ac4126bb5c0d079624233c318b2f64903067bb
-- mysql/00008_job_policy.sql 55c8e45895200284df37410e861344ae154b65632f5bc81f7878e3ae76faf505
-- mysql/00009_incomplete_logs.sql f602dab035a578ac4b788d4d3c49ef5cf9bfd33b75b6225a08ebcc7d00b33371
-- mysql/00010_queue.sql 1bd13645bdef0b93aaf214606279c7aa6d5532aeed6ab83d8e5aee90200983a1
-- mysql/00011_drop_assignments.sql 9d62d7a6cae74a289764ef3cb688f0e880e94134b956ccae3d2e10cd11c6e5bb
-- mysql/00012_version_secrets.sql 747a2083ccac358d07184c58476f76f0fd217279bbdf4ceb5bb84f255ac7182e
-- mysql/00013_unsealed.sql eb85d1dbb9806db5ac226c3a15aad993bc899f30eb7de8449dc4f708de89d9cb
-- mysql/00014_secrets.sql 3f693941bf26d29b817f7ac7685b1ce2483435c16991e2cea2e9da195ebdf572
-- mysql/00016_access_versions.sql ec78e745c2cdd0002ca4ef8347e7d6fea9aa65f7e759590653a4da4b0594e3ab
-- mysql/00017_run_with_params.sql 37a733bdfea59dccb4ca19e97ef44c4e908a459fecb981ee8c86de7de49b724d
-- mysql/00018_attempts_by_node.sql a437c4cc2970eae8c26342b638344e249bea9ae4915a82e7d6b739e50e8cad8a
-- mysql/00019_audit_ids.sql 8606a4c00ac6778e83c0d945858eaf70c4ac07764d36068baea3edaf111feec5
-- mysql/00020_exit_codes.sql a1acf9da9051c5e2a514432bb7241f52088ed3181c1341b23cac55e322b46424
-- mysql/00021_alert_standings.sql d985aa09d4511c964877b181decf280a29d8ad57da9f953d1c74bcfc377d0d37
-- mysql/00022_agent_extra_body.sql 1cb8ab5e9fdc1dcea9b60b15a7dc2086543ed2fc5e65249e65eecafe14f9cee7
-- mysql/00023_calendars.sql 47cc303edae123fa59c909f1fb63cfa4001e93c5a48ba93e1963920fe172a25b
-- mysql/00024_calendar_alerts.sql 21fb0cecd1a9b3c44d3c0eca7ed415311bf3156372f0d9941438378c06db72c7
-- mysql/00025_turns.sql 0a020d9626c4e38c7e3647d815c4c92f20d788f995db1487c54022d93fef4afc
-- mysql/00026_backlogs.sql 32cc99ac7fcf258c4e4492b2aaa4542071b0b1440c4256b3d1e148adabb0f870
-- mysql/00027_pools.sql 83a2a16d02c17330a98439613468d85b7ffd91b75d3ae9d352dad0dc94cc3b48
-- mysql/00028_freezes.sql 8bf917fab32aba88d910f364581e1fdc8d4db2f9dddf39473f06ad24be4e89d0
-- mysql/00029_workflows.sql 9b7b8efc15aafba4600da24abc6f2caa02db2eb2e4c6013f48574946bcc69777
-- mysql/00031_parts.sql e506ff4378d0130575e32a3f376d16bec12d9251e616fdfab2c3212343398af7
-- mysql/00032_node_labels.sql 73a36b743e52720c97f82111b7548886a50ab071c50dccf60163b31ce0603dd7
-- mysql/00033_deadlines.sql c74b113ef18cacde4580d096a846d2d4dc934eb33031fc1bb389ab76b34119bb
-- mysql/00034_worker_tokens.sql dddcd7ae19e61100f89df5eae55afcea3445df54968131cfd152d849e5705f0a
-- mysql/00035_workers.sql 2b6af71bd7bb662bf066392f12e24158f7683cd84a0743c3a7f0d9a259f2c9eb
-- mysql/00037_executors.sql 7a2faaa7583328eef381ed0289a43ea89413a60ae096af20b8cb23ade2b3b741
-- mysql/00038_alert_owners.sql 33651eb092edd18804f49761bcb1c7d33b644cc559568d8ac914017bd378183d
-- mysql/00042_grants.sql 36b5e500099ceba65671d0a860f9bac0b8028c29eb727660afc51dc031623596
-- mysql/00047_single_sign_on.sql 6195ac133f3d4ccbca6a506dd6e9541385c9b2899ce477302b1cdc6d4b303624
-- mysql/00049_group_limits.sql 440e51684172e1172c73ed24c002f7d6ff555f6829a0d9d54a6ca2e8a36df7d0
-- mysql/00050_channel_groups.sql c2e4700c763bda66dddde63eca0c8642d8aafa1c3e283fcafb47c3a06c1f522a
-- mysql/00051_tasks.sql 64b80891a0ddab6e9a88228b789354007deb6333691e61132c6fd09ec5ada08a
-- mysql/00052_task_permission.sql 5ab03e731b401b91d31c293247ac3bedd4e1d1f60753b753b020c6af18a9af7e
-- mysql/00053_task_outcomes.sql 36cff9e49640774c28e188d3bd1bf1d76b8b91f1acaad3745d53598d88f2255b
-- mysql/00055_job_sources.sql 923c78ae047b3fba525052bbe13be34d906a75687b618aedfc1e43b570f27830
-- mysql/00056_requests.sql c052f01fb71a5c2cf2ecb0d731441d1126656410a61b0a69b92e69ec5508234c
-- mysql/00057_traceparents.sql 73c22fb95396778cbcbd3588e4930fa2ec21ba23563be3a6c6a7867acc3d6641
-- mysql/00060_deferred_mail.sql f42fc3e105ecab1bcf64be14b9ab9b3f628c5e621b8d4460a77b3620107d7921
CREATE TABLE `belfry_agent_roles` (
  `agent_id` bigint(20) NOT NULL,
  `role` varchar(128) NOT NULL,
  PRIMARY KEY (`agent_id`,`role`),
  KEY `role` (`role`),
  CONSTRAINT `belfry_agent_roles_ibfk_1` FOREIGN KEY (`agent_id`) REFERENCES `belfry_agents` (`id`) ON DELETE CASCADE,
  CONSTRAINT `belfry_agent_roles_ibfk_2` FOREIGN KEY (`role`) REFERENCES `belfry_roles` (`name`) ON DELETE CASCADE
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_agent_roles` VALUES (1,'finance');
CREATE TABLE `belfry_agents` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `name` varchar(128) NOT NULL,
  `folded_name` varchar(128) NOT NULL,
  `base_url` varchar(2048) NOT NULL,
  `model` varchar(256) NOT NULL,
  `system_prompt` mediumtext NOT NULL,
  `api_key` text NOT NULL,
  `tools` text NOT NULL,
  `max_steps` int(11) NOT NULL,
  `enabled` tinyint(1) NOT NULL,
  `version` int(11) NOT NULL,
  `created_at` bigint(20) NOT NULL,
  `updated_at` bigint(20) NOT NULL,
  `extra_body` varchar(8192) NOT NULL DEFAULT '',
  PRIMARY KEY (`id`),
  UNIQUE KEY `agents_name` (`folded_name`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_agents` VALUES (1,'analyst','analyst','http://127.0.0.1:33691/v1','small','','o+aIu3iXWF6HYUU6UvIwVfX8JYOMonH2kYqj0K8NZtRMFdiNktHS1MQvqO7GOBoYB79CZWo=','[]',8,1,1,1798873377832,1798873377832,'');
CREATE TABLE `belfry_alert_channels` (
  `id` bigint(20) NOT NULL,
  `name` varchar(128) NOT NULL,
  `folded_name` varchar(512) NOT NULL,
  `kind` varchar(16) NOT NULL,
  `language` varchar(8) NOT NULL,
  `all_jobs` tinyint(1) NOT NULL,
  `job_ids` text NOT NULL,
  `mail` text NOT NULL,
  `host` varchar(300) NOT NULL,
  `open_url` text NOT NULL,
  `credentials` text NOT NULL,
  `has_secret` tinyint(1) NOT NULL,
  `portal_url` text NOT NULL,
  `version` int(11) NOT NULL,
  `created_at` bigint(20) NOT NULL,
  `queued` bigint(20) NOT NULL,
  `delivered` bigint(20) NOT NULL,
  `next_attempt_at` bigint(20) NOT NULL,
  `claimed_until` bigint(20) NOT NULL,
  `failures` int(11) NOT NULL,
  `last_error` text NOT NULL,
  `failing_since` bigint(20) NOT NULL,
  `delivered_at` bigint(20) NOT NULL,
  `doubts` int(11) NOT NULL DEFAULT 0,
  `doubted` bigint(20) NOT NULL DEFAULT 0,
  `job_groups` mediumtext DEFAULT NULL,
  `deferrals` mediumtext DEFAULT NULL,
  `resend_at` bigint(20) NOT NULL DEFAULT 0,
  PRIMARY KEY (`id`),
  UNIQUE KEY `alert_channels_name` (`folded_name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_alert_channels` VALUES (463547294611085989,'ops','ops','webhook','en',0,'[463547294447667170]','{\"host\":\"\",\"from\":\"\",\"to\":null}','127.0.0.1:33793','','3ldthv5vS+ILq1tCRjrsYQQS5v5CgHFhuPBHAJc7nNOMhV/dpYW4blVYdGrxQWeb2ilOE8l0oEdey+x+0mlI1I6ni14499imIxhQHRWMSULEwv4ZgKouH+EiznHDSnPq/qw/EVKjnPFyUe9h',1,'',1,1798873374655,1,1,1798873381764,0,0,'',0,1798873377764,0,0,NULL,NULL,0);
INSERT INTO `belfry_alert_channels` VALUES (463547307795770199,'people','people','webhook','en',0,'[]','{\"host\":\"\",\"from\":\"\",\"to\":null}','127.0.0.1:40329','','IJd33BpGxAThQFyFhE/OHuwug9LptZBfEhYAQZlxLmnD39bqVJGG2FWZhLjfnZds9z0/qyLYrMUtjSJl',0,'',1,1798873380942,1,1,1798873390250,0,0,'',0,1798873386250,0,0,'[\"hr\"]',NULL,0);
CREATE TABLE `belfry_alert_standings` (
  `channel_id` bigint(20) NOT NULL,
  `job_id` bigint(20) NOT NULL,
  `event` varchar(32) NOT NULL,
  `execution_id` bigint(20) NOT NULL,
  `detail` text NOT NULL,
  `changed_at` bigint(20) NOT NULL,
  `relapses` int(11) NOT NULL,
  `began_at` bigint(20) NOT NULL,
  `causes` varchar(255) NOT NULL,
  `calm` bigint(20) NOT NULL,
  `told_at` bigint(20) NOT NULL,
  `review_at` bigint(20) NOT NULL,
  PRIMARY KEY (`channel_id`,`job_id`),
  KEY `alert_standings_review` (`review_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_alert_standings` VALUES (463547294611085989,463547294447667170,'failed',463547294690586907,'disk full',1798873375744,0,1798873375744,'[\"failed\"]',0,1798873375744,1798959775744);
CREATE TABLE `belfry_alerts` (
  `channel_id` bigint(20) NOT NULL,
  `number` bigint(20) NOT NULL,
  `event` varchar(32) NOT NULL,
  `job_id` bigint(20) NOT NULL,
  `job_name` varchar(128) NOT NULL,
  `job_group` varchar(128) NOT NULL,
  `execution_id` bigint(20) NOT NULL,
  `detail` text NOT NULL,
  `happened_at` bigint(20) NOT NULL,
  `unconfirmed` tinyint(1) NOT NULL DEFAULT 0,
  `job_owner` varchar(200) NOT NULL DEFAULT '',
  PRIMARY KEY (`channel_id`,`number`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_alerts` VALUES (463547294611085989,1,'failed',463547294447667170,'archive','default',463547294690586907,'disk full',1798873375744,0,'');
INSERT INTO `belfry_alerts` VALUES (463547307795770199,1,'calendar_ended',463547307798100975,'payroll','hr',0,'2020-12-31 office',1798873384786,0,'');
CREATE TABLE `belfry_attempts` (
  `execution_id` bigint(20) NOT NULL,
  `number` int(11) NOT NULL,
  `status` varchar(16) NOT NULL,
  `node` varchar(128) NOT NULL,
  `started_at` bigint(20) NOT NULL,
  `finished_at` bigint(20) NOT NULL,
  `error` text NOT NULL,
  `exit_code` bigint(20) DEFAULT NULL,
  PRIMARY KEY (`execution_id`,`number`),
  KEY `attempts_node` (`node`,`execution_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_attempts` VALUES (-463547305055199099,1,'CANCELLED','node-1',1798873380030,1798873398297,'handed over: the node shut down',NULL);
INSERT INTO `belfry_attempts` VALUES (463547294690586907,1,'RETRY','node-1',1798873374714,1798873374717,'disk full',NULL);
INSERT INTO `belfry_attempts` VALUES (463547294690586907,2,'FAILED','node-1',1798873375744,1798873375744,'disk full',NULL);
INSERT INTO `belfry_attempts` VALUES (463547302739724563,1,'CANCELLED','node-1',1798873378585,1798873398298,'handed over: the node shut down',NULL);
INSERT INTO `belfry_attempts` VALUES (463547304243179023,1,'CANCELLED','node-1',1798873379296,1798873398298,'handed over: the node shut down',NULL);
INSERT INTO `belfry_attempts` VALUES (463547304453119976,1,'CANCELLED','node-1',1798873379392,1798873398296,'handed over: the node shut down',NULL);
INSERT INTO `belfry_attempts` VALUES (463547305953067009,1,'CANCELLED','node-1',1798873380409,1798873398300,'handed over: the node shut down',NULL);
INSERT INTO `belfry_attempts` VALUES (463547306856350254,1,'CANCELLED','node-1',1798873380562,1798873398301,'handed over: the node shut down',NULL);
CREATE TABLE `belfry_audit_events` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `happened_at` bigint(20) NOT NULL,
  `actor` varchar(128) NOT NULL,
  `via` varchar(16) NOT NULL,
  `address` varchar(64) NOT NULL,
  `action` varchar(64) NOT NULL,
  `subject_kind` varchar(32) NOT NULL,
  `subject_id` varchar(128) NOT NULL,
  `subject` varchar(300) NOT NULL,
  `detail` text NOT NULL,
  `actor_id` bigint(20) NOT NULL DEFAULT 0,
  `job_id` bigint(20) NOT NULL DEFAULT 0,
  PRIMARY KEY (`id`),
  KEY `audit_by_time` (`happened_at`,`id`),
  KEY `audit_by_actor` (`actor`,`happened_at`,`id`),
  KEY `audit_by_action` (`action`,`happened_at`,`id`),
  KEY `audit_by_subject` (`subject_kind`,`subject_id`,`happened_at`,`id`),
  KEY `audit_by_user` (`actor`,`actor_id`,`happened_at`,`id`),
  KEY `audit_by_job` (`job_id`,`happened_at`,`id`)
) ENGINE=InnoDB AUTO_INCREMENT=60 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_audit_events` VALUES (1,1798873374222,'system','system','','job.declare','job','463547293690441806','system/prune-history','',0,0);
INSERT INTO `belfry_audit_events` VALUES (2,1798873374272,'dana','cli','','user.create','user','1','ann','admin',0,0);
INSERT INTO `belfry_audit_events` VALUES (3,1798873374275,'ann','cli','','role.create','role','finance','finance','+monitor:job:list, +monitor:job:run',0,0);
INSERT INTO `belfry_audit_events` VALUES (4,1798873374344,'dana','cli','','user.create','user','2','李雷','finance',0,0);
INSERT INTO `belfry_audit_events` VALUES (5,1798873374419,'ann','cli','','user.sign_in','user','1','ann','',1,0);
INSERT INTO `belfry_audit_events` VALUES (6,1798873374533,'','cli','','user.sign_in_failed','user','2','李雷','',0,0);
INSERT INTO `belfry_audit_events` VALUES (7,1798873374562,'ann','cli','','token.create','token','1','deploys','ann',0,0);
INSERT INTO `belfry_audit_events` VALUES (8,1798873374604,'dana','cli','','job.create','job','463547294447667170','default/archive','',0,0);
INSERT INTO `belfry_audit_events` VALUES (9,1798873374664,'ann','cli','','channel.create','channel','463547294611085989','ops','webhook 127.0.0.1:33793',0,0);
INSERT INTO `belfry_audit_events` VALUES (10,1798873374700,'dana','cli','','job.run','job','463547294447667170','default/archive','execution 463547294690586907',0,0);
INSERT INTO `belfry_audit_events` VALUES (11,1798873377839,'ann','cli','','agent.create','agent','1','analyst','',0,0);
INSERT INTO `belfry_audit_events` VALUES (12,1798873377848,'dana','cli','','job.create','job','463547301292501351','default/digest','',0,0);
INSERT INTO `belfry_audit_events` VALUES (13,1798873377872,'dana','cli','','job.run','job','463547301292501351','default/digest','execution 463547301357519349',0,0);
INSERT INTO `belfry_audit_events` VALUES (14,1798873378045,'ann','cli','','job.enable','job','463547301292501351','default/digest','',0,0);
INSERT INTO `belfry_audit_events` VALUES (15,1798873378072,'ann','cli','','job.disable','job','463547301292501351','default/digest','Over budget',0,0);
INSERT INTO `belfry_audit_events` VALUES (16,1798873378090,'dana','cli','','job.create','job','463547301794036028','default/retired','',0,0);
INSERT INTO `belfry_audit_events` VALUES (17,1798873378168,'ann','cli','','job.delete','job','463547301794036028','default/retired','',0,0);
INSERT INTO `belfry_audit_events` VALUES (18,1798873378278,'dana','cli','','job.create','job','463547302072673859','default/report','',0,0);
INSERT INTO `belfry_audit_events` VALUES (19,1798873378389,'ann','cli','','job.enable','job','463547302072673859','default/report','',0,0);
INSERT INTO `belfry_audit_events` VALUES (20,1798873378436,'dana','cli','','job.create','job','463547302506910106','default/发票','',0,0);
INSERT INTO `belfry_audit_events` VALUES (21,1798873378480,'ann','cli','','job.edit','job','463547302506910106','default/发票','params.region',0,0);
INSERT INTO `belfry_audit_events` VALUES (22,1798873378531,'dana','cli','','job.run','job','463547302506910106','default/发票','execution 463547302739724563',0,0);
INSERT INTO `belfry_audit_events` VALUES (23,1798873378648,'ann','cli','','limit.create','limit','1','shop','',0,0);
INSERT INTO `belfry_audit_events` VALUES (24,1798873378655,'ann','cli','','user.create','user','3','shop-ci','editor (shop)',0,0);
INSERT INTO `belfry_audit_events` VALUES (25,1798873378754,'ann','cli','','token.create','token','2','releases','shop-ci (monitor:job:list, monitor:job:run)',0,0);
INSERT INTO `belfry_audit_events` VALUES (26,1798873378875,'dana','cli','','job.create','job','463547303392060930','shop/restock','',0,0);
INSERT INTO `belfry_audit_events` VALUES (27,1798873378920,'ann','cli','','mapping.create','mapping','1','groups = shop-team','editor (shop)',0,0);
INSERT INTO `belfry_audit_events` VALUES (28,1798873378961,'mei','system','','user.create','user','4','mei','',4,0);
INSERT INTO `belfry_audit_events` VALUES (29,1798873378999,'mei','system','','user.roles','user','4','mei','+editor (shop)',4,0);
INSERT INTO `belfry_audit_events` VALUES (30,1798873379012,'mei','system','','user.sign_in','user','4','mei','',4,0);
INSERT INTO `belfry_audit_events` VALUES (31,1798873379088,'ann','cli','','user.sign_in_link','user','1','ann','',0,0);
INSERT INTO `belfry_audit_events` VALUES (32,1798873379192,'ann','cli','','job.create','job','463547304050520016','media/thumbnails','',0,0);
INSERT INTO `belfry_audit_events` VALUES (33,1798873379199,'ann','cli','','job.apply','apply','','media','1 created, 0 updated, 0 deleted',0,0);
INSERT INTO `belfry_audit_events` VALUES (34,1798873379232,'ann','cli','','freeze.create','freeze','1','shop','2150-03-01T00:00:00Z 2150-03-02T00:00:00Z Moving the warehouse',0,0);
INSERT INTO `belfry_audit_events` VALUES (35,1798873379239,'dana','cli','','job.create','job','463547304222319066','default/daily close','',0,0);
INSERT INTO `belfry_audit_events` VALUES (36,1798873379247,'ann','cli','','job.backfill','job','463547304222319066','default/daily close','2020-02-28T00:00:00Z – 2020-03-02T00:00:00Z (3)',0,0);
INSERT INTO `belfry_audit_events` VALUES (37,1798873379262,'dana','cli','','job.create','job','463547304266433044','default/extract','',0,0);
INSERT INTO `belfry_audit_events` VALUES (38,1798873379267,'dana','cli','','job.create','job','463547304280911624','default/load','',0,0);
INSERT INTO `belfry_audit_events` VALUES (39,1798873379271,'dana','cli','','job.enable','job','463547304280911624','default/load','',0,0);
INSERT INTO `belfry_audit_events` VALUES (40,1798873379277,'dana','cli','','job.create','job','463547304302113724','default/publish','',0,0);
INSERT INTO `belfry_audit_events` VALUES (41,1798873379279,'dana','cli','','job.enable','job','463547304302113724','default/publish','',0,0);
INSERT INTO `belfry_audit_events` VALUES (42,1798873379282,'dana','cli','','job.run','job','463547304266433044','default/extract','execution 463547304312412121',0,0);
INSERT INTO `belfry_audit_events` VALUES (43,1798873379486,'ann','cli','','pool.create','pool','1','ledger','limit 1',0,0);
INSERT INTO `belfry_audit_events` VALUES (44,1798873379513,'dana','cli','','job.create','job','463547304761563671','default/regions','',0,0);
INSERT INTO `belfry_audit_events` VALUES (45,1798873379540,'dana','cli','','job.run','job','463547304761563671','default/regions','execution 463547304855810546',0,0);
INSERT INTO `belfry_audit_events` VALUES (46,1798873380431,'dana','cli','','job.create','job','463547306713615741','default/settle','',0,0);
INSERT INTO `belfry_audit_events` VALUES (47,1798873380494,'dana','cli','','job.run','job','463547306713615741','default/settle','execution 463547306856350254',0,0);
INSERT INTO `belfry_audit_events` VALUES (48,1798873380693,'ann','cli','','user.create','user','5','fleet','worker',0,0);
INSERT INTO `belfry_audit_events` VALUES (49,1798873380716,'ann','cli','','token.create','token','3','resizers','fleet',0,0);
INSERT INTO `belfry_audit_events` VALUES (50,1798873380827,'ann','cli','','secret.create','secret','1','bucket','',0,0);
INSERT INTO `belfry_audit_events` VALUES (51,1798873380831,'dana','cli','','job.create','job','463547307559162369','default/resize','',0,0);
INSERT INTO `belfry_audit_events` VALUES (52,1798873380855,'dana','cli','','job.run','job','463547307559162369','default/resize','execution 463547307613391401',0,0);
INSERT INTO `belfry_audit_events` VALUES (53,1798873380935,'ann','cli','','calendar.create','calendar','1','office','',0,0);
INSERT INTO `belfry_audit_events` VALUES (54,1798873380942,'ann','cli','','channel.create','channel','463547307795770199','people','webhook 127.0.0.1:40329',0,0);
INSERT INTO `belfry_audit_events` VALUES (55,1798873380945,'dana','cli','','job.create','job','463547307798100975','hr/payroll','',0,0);
INSERT INTO `belfry_audit_events` VALUES (56,1798873380978,'ann','cli','','job.enable','job','463547307798100975','hr/payroll','',0,0);
INSERT INTO `belfry_audit_events` VALUES (57,1798873386279,'ann','cli','','node.drain','node','ABPUIUBF26F3D4VFNAM2T6QRQ4','node-1','',0,0);
INSERT INTO `belfry_audit_events` VALUES (58,1798873386317,'dana','cli','','job.create','job','463547319036653822','default/meter','',0,0);
INSERT INTO `belfry_audit_events` VALUES (59,1798873386348,'ann','cli','','job.enable','job','463547319036653822','default/meter','',0,0);
CREATE TABLE `belfry_backfill_times` (
  `backfill_id` bigint(20) NOT NULL,
  `page` int(11) NOT NULL,
  `times` text NOT NULL,
  PRIMARY KEY (`backfill_id`,`page`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_backfill_times` VALUES (463547304241040289,0,'[1582912800000,1582999200000,1583085600000]');
CREATE TABLE `belfry_backfills` (
  `id` bigint(20) NOT NULL,
  `job_id` bigint(20) NOT NULL,
  `actor` varchar(255) NOT NULL,
  `from_at` bigint(20) NOT NULL,
  `to_at` bigint(20) NOT NULL,
  `which` varchar(16) NOT NULL,
  `at_once` int(11) NOT NULL,
  `schedule` varchar(32) NOT NULL,
  `total` int(11) NOT NULL,
  `enqueued` int(11) NOT NULL,
  `reached_at` bigint(20) NOT NULL,
  `succeeded` int(11) NOT NULL,
  `failed` int(11) NOT NULL,
  `skipped` int(11) NOT NULL,
  `cancelled` int(11) NOT NULL,
  `cancelled_by` varchar(255) NOT NULL,
  `cancelled_at` bigint(20) NOT NULL,
  `created_at` bigint(20) NOT NULL,
  `finished_at` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `backfills_job` (`job_id`,`id`),
  KEY `backfills_finished` (`finished_at`,`job_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_backfills` VALUES (463547304241040289,463547304222319066,'ann',1582848000000,1583107200000,'missing',1,'fdc68dea199bee1f058368a6',3,1,1582912800000,0,0,0,0,'',0,1798873379247,0);
CREATE TABLE `belfry_calendar_alerts` (
  `channel_id` bigint(20) NOT NULL,
  `warning` varchar(191) NOT NULL,
  PRIMARY KEY (`channel_id`,`warning`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_calendar_alerts` VALUES (463547307795770199,'calendar_ended 2020-12-31 office');
CREATE TABLE `belfry_calendars` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `name` varchar(128) NOT NULL,
  `folded_name` varchar(128) NOT NULL,
  `working_week` varchar(64) NOT NULL,
  `days_off` mediumtext NOT NULL,
  `extra_working_days` mediumtext NOT NULL,
  `known_until` varchar(10) NOT NULL,
  `version` int(11) NOT NULL,
  `updated_by` varchar(255) NOT NULL,
  `created_at` bigint(20) NOT NULL,
  `updated_at` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `calendars_name` (`folded_name`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_calendars` VALUES (1,'office','office','[\"MON\",\"TUE\",\"WED\",\"THU\",\"FRI\"]','[{\"date\":\"2020-10-08\",\"name\":\"国庆节\"}]','[{\"date\":\"2020-10-10\"}]','2020-12-31',1,'ann',1798873380929,1798873380929);
CREATE TABLE `belfry_catch_ups` (
  `job_id` bigint(20) NOT NULL,
  `spans` mediumtext NOT NULL,
  `stalled` tinyint(1) NOT NULL,
  PRIMARY KEY (`job_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_catch_ups` VALUES (463547319036653822,'[{\"first\":1798873392000,\"last\":1798873393000,\"count\":2,\"reason\":\"no node up\",\"version\":2}]',0);
CREATE TABLE `belfry_claim_mappings` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `claim` varchar(255) NOT NULL,
  `value` varchar(255) NOT NULL,
  `role` varchar(128) NOT NULL,
  `group_names` mediumtext NOT NULL,
  `version` int(11) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_claim_mappings` VALUES (1,'groups','shop-team','editor','shop',1);
CREATE TABLE `belfry_claim_matches` (
  `user_id` bigint(20) NOT NULL,
  `mapping_id` bigint(20) NOT NULL,
  PRIMARY KEY (`user_id`,`mapping_id`),
  KEY `claim_matches_by_mapping` (`mapping_id`),
  CONSTRAINT `belfry_claim_matches_ibfk_1` FOREIGN KEY (`user_id`) REFERENCES `belfry_users` (`id`) ON DELETE CASCADE,
  CONSTRAINT `belfry_claim_matches_ibfk_2` FOREIGN KEY (`mapping_id`) REFERENCES `belfry_claim_mappings` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
INSERT INTO `belfry_claim_matches` VALUES (4,1);
CREATE TABLE `belfry_compatibility` (
  `id` int(11) NOT NULL,
  `needs_migration` bigint(20) NOT NULL,
  `advice` text NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_compatibility` VALUES (1,7,'');
CREATE TABLE `belfry_deadline_watches` (
  `job_id` bigint(20) NOT NULL,
  `deadline` bigint(20) NOT NULL,
  `judged_through` bigint(20) NOT NULL,
  `check_at` bigint(20) NOT NULL,
  PRIMARY KEY (`job_id`),
  KEY `deadline_watches_time` (`check_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_deadline_watches` VALUES (463547307798100975,7200000,1798873380963,1798880583252);
CREATE TABLE `belfry_executions` (
  `id` bigint(20) NOT NULL,
  `job_id` bigint(20) NOT NULL,
  `listed_at` bigint(20) NOT NULL,
  `manual_id` bigint(20) NOT NULL DEFAULT 0,
  `job_name` varchar(128) NOT NULL,
  `job_group` varchar(128) NOT NULL,
  `handler` varchar(128) NOT NULL,
  `params` mediumtext NOT NULL,
  `one_off` text NOT NULL,
  `triggered_by` varchar(16) NOT NULL,
  `actor` varchar(255) NOT NULL DEFAULT '',
  `status` varchar(16) NOT NULL,
  `reason` varchar(32) NOT NULL DEFAULT '',
  `blocker_id` bigint(20) NOT NULL DEFAULT 0,
  `due_count` bigint(20) NOT NULL,
  `scheduled_at` bigint(20) NOT NULL,
  `last_scheduled_at` bigint(20) NOT NULL,
  `started_at` bigint(20) NOT NULL,
  `finished_at` bigint(20) NOT NULL DEFAULT 0,
  `node` varchar(128) NOT NULL,
  `attempt` int(11) NOT NULL,
  `attempt_started_at` bigint(20) NOT NULL,
  `progress_done` bigint(20) NOT NULL DEFAULT 0,
  `progress_total` bigint(20) NOT NULL DEFAULT 0,
  `unresponsive` tinyint(1) NOT NULL DEFAULT 0,
  `summary` text NOT NULL,
  `result` mediumtext NOT NULL,
  `mishap` varchar(32) NOT NULL DEFAULT '',
  `reach` tinyint(4) NOT NULL DEFAULT 0,
  `root_id` bigint(20) NOT NULL DEFAULT 0,
  `inherited` mediumtext DEFAULT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `executions_due` (`job_id`,`listed_at`,`manual_id`),
  KEY `executions_time` (`listed_at`),
  KEY `executions_status` (`status`,`listed_at`),
  KEY `executions_mishap` (`mishap`,`listed_at`,`manual_id`),
  KEY `executions_reach` (`reach`,`listed_at`,`id`,`last_scheduled_at`),
  KEY `executions_node` (`node`,`listed_at`),
  KEY `executions_trigger` (`triggered_by`,`listed_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_executions` VALUES (463547294690586907,463547294447667170,1798873374693,463547294690586907,'archive','default','demo.fail','{\"how\":\"error\",\"message\":\"disk full\"}','','manual','dana','FAILED','',0,1,1798873374693,1798873374693,1798873374714,1798873375744,'node-1',2,1798873375744,0,0,0,'disk full','','FAILED 463547294447667170',0,0,NULL);
INSERT INTO `belfry_executions` VALUES (463547301357519349,463547301292501351,1798873377872,463547301357519349,'digest','default','agent.prompt','{\"agent\":\"analyst\",\"input\":\"Write a digest.\"}','','manual','dana','SUCCESS','',0,1,1798873377872,1798873377872,1798873377892,1798873377904,'node-1',1,1798873377892,0,0,0,'','# Digest\n\nAll invoices went out.','',0,0,NULL);
INSERT INTO `belfry_executions` VALUES (463547302739724563,463547302506910106,1798873378531,463547302739724563,'发票','default','invoices.send','{\"region\":\"south\"}','','manual','dana','QUEUED','',0,1,1798873378531,1798873378531,1798873378585,0,'node-1',1,1798873378585,0,0,0,'handed over: the node shut down','','',0,0,NULL);
INSERT INTO `belfry_executions` VALUES (463547304243179023,463547304222319066,1798873379248,-8759824732611596785,'daily close','default','ledger.post','{}','','backfill','ann','QUEUED','',0,1,1582912800000,1582912800000,1798873379296,0,'node-1',1,1798873379296,0,0,0,'handed over: the node shut down','','',0,0,NULL);
INSERT INTO `belfry_executions` VALUES (463547304312412121,463547304266433044,1798873379281,463547304312412121,'extract','default','demo.log','{\"lines\":1,\"per_second\":5,\"text\":\"processed a record\"}','','manual','dana','SUCCESS','',0,1,1798873379281,1798873379281,1798873379300,1798873379302,'node-1',1,1798873379300,1,1,0,'','Lines written: 1','',0,463547304312412121,NULL);
INSERT INTO `belfry_executions` VALUES (463547304453119976,463547304280911624,1798873379281,463547304312412121,'load','default','ledger.post','{}','','after','','QUEUED','',0,1,1798873379281,1798873379281,1798873379392,0,'node-1',1,1798873379392,0,0,0,'handed over: the node shut down','','',0,463547304312412121,NULL);
INSERT INTO `belfry_executions` VALUES (463547304855810546,463547304761563671,1798873379540,463547304855810546,'regions','default','ledger.post','{}','','manual','dana','RUNNING','',0,1,1798873379540,1798873379540,1798873379593,0,'',0,0,1,3,0,'','','',0,0,NULL);
INSERT INTO `belfry_executions` VALUES (463547305953067008,683330036048952,1798873380097,463547305953067008,'demo.noop','orders','demo.noop','{}','','task','dana','SUCCESS','',0,1,1798873380097,1798873380097,1798873380212,1798873380212,'node-1',1,1798873380212,0,0,0,'','','',0,0,NULL);
INSERT INTO `belfry_executions` VALUES (463547305953067009,1121331110035458,1798873380336,463547305953067009,'ledger.post','orders','ledger.post','{}','','task','shop','QUEUED','',0,1,1798873380336,1798873380336,1798873380409,0,'node-1',1,1798873380409,0,0,0,'handed over: the node shut down','','',0,0,NULL);
INSERT INTO `belfry_executions` VALUES (463547306856350254,463547306713615741,1798873380494,463547306856350254,'settle','default','xxl.executor','{\"app\":\"billing\",\"handler\":\"settleAccounts\"}','','manual','dana','QUEUED','',0,1,1798873380494,1798873380494,1798873380562,0,'node-1',1,1798873380562,0,0,0,'handed over: the node shut down','','',0,0,NULL);
INSERT INTO `belfry_executions` VALUES (463547307613391401,463547307559162369,1798873380855,463547307613391401,'resize','default','images.resize','{\"$templates\":true,\"key\":\"${secret:bucket}\"}','','manual','dana','RUNNING','',0,1,1798873380855,1798873380855,1798873380901,0,'worker-1',1,1798873380901,0,0,0,'','','',0,0,NULL);
INSERT INTO `belfry_executions` VALUES (463547328890089567,463547319036653822,1798873391000,0,'meter','default','ledger.post','{}','','catch_up','','QUEUED','',0,1,1798873391000,1798873391000,0,0,'',0,0,0,0,0,'','','',0,0,NULL);
CREATE TABLE `belfry_executor_runs` (
  `log_id` bigint(20) NOT NULL,
  `execution_id` bigint(20) NOT NULL,
  `attempt` int(11) NOT NULL,
  `ordinal` int(11) NOT NULL,
  `app` varchar(128) NOT NULL,
  `address` varchar(255) NOT NULL,
  `names_app` tinyint(1) NOT NULL,
  `job_key` int(11) NOT NULL,
  `held_key` int(11) DEFAULT NULL,
  `sent_at` bigint(20) NOT NULL,
  `deadline` bigint(20) NOT NULL,
  `ending` varchar(16) NOT NULL,
  `message` mediumtext NOT NULL,
  `ended_at` bigint(20) NOT NULL,
  `to_kill` tinyint(1) NOT NULL,
  PRIMARY KEY (`log_id`),
  UNIQUE KEY `executor_runs_execution` (`execution_id`,`ordinal`),
  UNIQUE KEY `executor_runs_held` (`address`,`held_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_executor_runs` VALUES (1798873380574362,463547306856350254,1,1,'billing','http://127.0.0.1:41453',0,2027443354,2027443354,1798873380577,0,'','',0,0);
CREATE TABLE `belfry_executors` (
  `app` varchar(128) NOT NULL,
  `address` varchar(255) NOT NULL,
  `names_app` tinyint(1) NOT NULL,
  `handlers` text NOT NULL,
  `registered_at` bigint(20) NOT NULL,
  `seen_at` bigint(20) NOT NULL,
  PRIMARY KEY (`app`,`address`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_executors` VALUES ('billing','http://127.0.0.1:41453',0,'settleAccounts',1798873380423,1798873380423);
CREATE TABLE `belfry_fan_outs` (
  `execution_id` bigint(20) NOT NULL,
  `total` int(11) NOT NULL,
  `ended` int(11) NOT NULL,
  `parallel` int(11) NOT NULL,
  `resumes` int(11) NOT NULL,
  `next_index` int(11) NOT NULL,
  PRIMARY KEY (`execution_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_fan_outs` VALUES (463547304855810546,3,1,1,0,2);
CREATE TABLE `belfry_freezes` (
  `id` int(11) NOT NULL AUTO_INCREMENT,
  `job_groups` mediumtext NOT NULL,
  `folded_groups` mediumtext NOT NULL,
  `starts_at` bigint(20) NOT NULL,
  `ends_at` bigint(20) NOT NULL,
  `reason` text NOT NULL,
  `deleted` tinyint(1) NOT NULL,
  `version` int(11) NOT NULL,
  `created_by` varchar(255) NOT NULL,
  `created_at` bigint(20) NOT NULL,
  `updated_at` bigint(20) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_freezes` VALUES (1,'[\"shop\"]','[\"shop\"]',5685379200000,5685465600000,'Moving the warehouse',0,1,'ann',1798873379220,1798873379220);
CREATE TABLE `belfry_group_grants` (
  `user_id` bigint(20) NOT NULL,
  `role` varchar(128) NOT NULL,
  `job_group` varchar(128) NOT NULL,
  PRIMARY KEY (`user_id`,`role`,`job_group`),
  KEY `group_grants_by_role` (`role`),
  CONSTRAINT `belfry_group_grants_ibfk_1` FOREIGN KEY (`user_id`) REFERENCES `belfry_users` (`id`) ON DELETE CASCADE,
  CONSTRAINT `belfry_group_grants_ibfk_2` FOREIGN KEY (`role`) REFERENCES `belfry_roles` (`name`) ON DELETE CASCADE
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_group_grants` VALUES (3,'editor','shop');
INSERT INTO `belfry_group_grants` VALUES (4,'editor','shop');
CREATE TABLE `belfry_group_limits` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `job_group` varchar(128) NOT NULL,
  `folded_group` varchar(128) NOT NULL,
  `handlers` mediumtext NOT NULL,
  `urls` mediumtext NOT NULL,
  `secrets` mediumtext NOT NULL,
  `agents` mediumtext NOT NULL,
  `pools` mediumtext NOT NULL,
  `version` int(11) NOT NULL,
  `created_at` bigint(20) NOT NULL,
  `updated_at` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `group_limits_group` (`folded_group`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_group_limits` VALUES (1,'shop','shop','[\"demo.*\"]','[\"https://shop.example/hooks\"]','[]','[]','[]',1,1798873378641,1798873378641);
CREATE TABLE `belfry_identities` (
  `user_id` bigint(20) NOT NULL,
  `hash` char(64) NOT NULL,
  `issuer` text NOT NULL,
  `subject` text NOT NULL,
  `tokens_end_at` bigint(20) NOT NULL,
  PRIMARY KEY (`user_id`),
  UNIQUE KEY `identities_by_hash` (`hash`),
  CONSTRAINT `belfry_identities_ibfk_1` FOREIGN KEY (`user_id`) REFERENCES `belfry_users` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_identities` VALUES (4,'a2caa2d2cb945dd537b6ed57a10282cd2f97d8db9d7f6945731e9d54e66173c1','https://sso.example','248289761001',1798876979024);
CREATE TABLE `belfry_incidents` (
  `job_id` bigint(20) NOT NULL,
  `closed_at` bigint(20) NOT NULL,
  `cause` varchar(32) NOT NULL,
  `execution_id` bigint(20) NOT NULL,
  `opened_at` bigint(20) NOT NULL,
  `closed_by` bigint(20) NOT NULL,
  `untold` int(11) NOT NULL,
  `seen_at` bigint(20) NOT NULL DEFAULT 0,
  PRIMARY KEY (`closed_at`,`job_id`,`cause`),
  KEY `incidents_untold` (`untold`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_incidents` VALUES (463547294447667170,0,'failed',463547294690586907,1798873375744,0,0,0);
CREATE TABLE `belfry_incomplete_logs` (
  `execution_id` bigint(20) NOT NULL,
  `attempt` int(11) NOT NULL,
  PRIMARY KEY (`execution_id`,`attempt`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_incomplete_logs` VALUES (463547294690586907,2);
CREATE TABLE `belfry_installation` (
  `id` int(11) NOT NULL,
  `token` varchar(16) NOT NULL,
  `key_check` varchar(128) NOT NULL DEFAULT '',
  `freeze_revision` bigint(20) NOT NULL DEFAULT 0,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_installation` VALUES (1,'E95FC9B','6MYmgLnhLM+uCAxCbM5GX1jbq8I7v76lJQ2MiPF+94n/Lw==',1798873379220);
CREATE TABLE `belfry_job_revision` (
  `id` int(11) NOT NULL,
  `revision` bigint(20) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_job_revision` VALUES (1,32);
CREATE TABLE `belfry_job_sources` (
  `job_id` bigint(20) NOT NULL,
  `file` varchar(255) NOT NULL,
  `version` int(11) NOT NULL,
  `enabled` tinyint(1) DEFAULT NULL,
  `applied_by` varchar(255) NOT NULL,
  `applied_at` bigint(20) NOT NULL,
  PRIMARY KEY (`job_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_job_sources` VALUES (463547304050520016,'jobs/media.yaml',1,1,'ann',1798873379160);
CREATE TABLE `belfry_job_versions` (
  `job_id` bigint(20) NOT NULL,
  `number` int(11) NOT NULL,
  `action` varchar(16) NOT NULL,
  `actor` varchar(255) NOT NULL,
  `note` text NOT NULL,
  `definition` mediumtext NOT NULL,
  `enabled` tinyint(1) NOT NULL,
  `anchor_at` bigint(20) NOT NULL,
  `changed_at` bigint(20) NOT NULL,
  `secrets` mediumtext NOT NULL DEFAULT (''),
  `keeps_secrets` tinyint(1) NOT NULL DEFAULT 0,
  PRIMARY KEY (`job_id`,`number`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_job_versions` VALUES (463547293690441806,1,'declare','system','','{\"name\":\"prune-history\",\"group\":\"system\",\"description\":\"Deletes old executions, attempts and logs. Each job\'s latest executions stay.\",\"handler\":\"belfry.prune\",\"params\":\"{}\",\"schedule\":\"{\\\"kind\\\":\\\"cron\\\",\\\"cron\\\":\\\"17 * * * *\\\",\\\"dialect\\\":\\\"unix\\\",\\\"zone\\\":\\\"UTC\\\"}\",\"overlap\":\"forbid\",\"misfire\":\"fire_once\",\"policy\":\"{\\\"format\\\":2,\\\"retry_interval\\\":10000,\\\"late_limit\\\":3600000}\"}',1,1798873374216,1798873374216,'',1);
INSERT INTO `belfry_job_versions` VALUES (463547294447667170,1,'create','dana','','{\"name\":\"archive\",\"group\":\"default\",\"description\":\"The token of ann is belfry_76W5DF47GSQ64ZVTP2UYPSPZGF\",\"handler\":\"demo.fail\",\"params\":\"{\\\"how\\\":\\\"error\\\",\\\"message\\\":\\\"disk full\\\"}\",\"schedule\":\"{\\\"kind\\\":\\\"manual\\\",\\\"zone\\\":\\\"UTC\\\"}\",\"overlap\":\"forbid\",\"misfire\":\"fire_once\",\"policy\":\"{\\\"format\\\":2,\\\"max_retries\\\":1,\\\"retry_interval\\\":1000,\\\"late_limit\\\":3600000}\"}',0,0,1798873374577,'',1);
INSERT INTO `belfry_job_versions` VALUES (463547301292501351,1,'create','dana','','{\"name\":\"digest\",\"group\":\"default\",\"description\":\"\",\"handler\":\"agent.prompt\",\"params\":\"{\\\"agent\\\":\\\"analyst\\\",\\\"input\\\":\\\"Write a digest.\\\"}\",\"schedule\":\"{\\\"kind\\\":\\\"manual\\\",\\\"zone\\\":\\\"UTC\\\"}\",\"overlap\":\"forbid\",\"misfire\":\"fire_once\",\"policy\":\"{\\\"format\\\":2,\\\"retry_interval\\\":10000,\\\"late_limit\\\":3600000}\"}',0,0,1798873377841,'',1);
INSERT INTO `belfry_job_versions` VALUES (463547301292501351,2,'enable','ann','','{\"name\":\"digest\",\"group\":\"default\",\"description\":\"\",\"handler\":\"agent.prompt\",\"params\":\"{\\\"agent\\\":\\\"analyst\\\",\\\"input\\\":\\\"Write a digest.\\\"}\",\"schedule\":\"{\\\"kind\\\":\\\"manual\\\",\\\"zone\\\":\\\"UTC\\\"}\",\"overlap\":\"forbid\",\"misfire\":\"fire_once\",\"policy\":\"{\\\"format\\\":2,\\\"retry_interval\\\":10000,\\\"late_limit\\\":3600000}\"}',1,1798873378033,1798873378033,'',1);
INSERT INTO `belfry_job_versions` VALUES (463547301292501351,3,'disable','ann','Over budget','{\"name\":\"digest\",\"group\":\"default\",\"description\":\"\",\"handler\":\"agent.prompt\",\"params\":\"{\\\"agent\\\":\\\"analyst\\\",\\\"input\\\":\\\"Write a digest.\\\"}\",\"schedule\":\"{\\\"kind\\\":\\\"manual\\\",\\\"zone\\\":\\\"UTC\\\"}\",\"overlap\":\"forbid\",\"misfire\":\"fire_once\",\"policy\":\"{\\\"format\\\":2,\\\"retry_interval\\\":10000,\\\"late_limit\\\":3600000}\"}',0,1798873378033,1798873378067,'',1);
INSERT INTO `belfry_job_versions` VALUES (463547301794036028,1,'create','dana','','{\"name\":\"retired\",\"group\":\"default\",\"description\":\"\",\"handler\":\"demo.noop\",\"params\":\"{}\",\"schedule\":\"{\\\"kind\\\":\\\"manual\\\",\\\"zone\\\":\\\"UTC\\\"}\",\"overlap\":\"forbid\",\"misfire\":\"fire_once\",\"policy\":\"{\\\"format\\\":2,\\\"retry_interval\\\":10000,\\\"late_limit\\\":3600000}\"}',0,0,1798873378080,'',1);
INSERT INTO `belfry_job_versions` VALUES (463547301794036028,2,'delete','ann','','{\"name\":\"retired\",\"group\":\"default\",\"description\":\"\",\"handler\":\"demo.noop\",\"params\":\"{}\",\"schedule\":\"{\\\"kind\\\":\\\"manual\\\",\\\"zone\\\":\\\"UTC\\\"}\",\"overlap\":\"forbid\",\"misfire\":\"fire_once\",\"policy\":\"{\\\"format\\\":2,\\\"retry_interval\\\":10000,\\\"late_limit\\\":3600000}\"}',0,0,1798873378144,'',1);
INSERT INTO `belfry_job_versions` VALUES (463547302072673859,1,'create','dana','','{\"name\":\"report\",\"group\":\"default\",\"description\":\"\",\"handler\":\"demo.noop\",\"params\":\"{}\",\"schedule\":\"{\\\"kind\\\":\\\"cron\\\",\\\"cron\\\":\\\"0 0 9 ? * MON-FRI\\\",\\\"dialect\\\":\\\"quartz\\\",\\\"zone\\\":\\\"Asia/Shanghai\\\"}\",\"overlap\":\"forbid\",\"misfire\":\"fire_once\",\"policy\":\"{\\\"format\\\":2,\\\"retry_interval\\\":10000,\\\"late_limit\\\":3600000,\\\"zone\\\":\\\"Asia/Shanghai\\\"}\"}',0,0,1798873378213,'',1);
INSERT INTO `belfry_job_versions` VALUES (463547302072673859,2,'enable','ann','','{\"name\":\"report\",\"group\":\"default\",\"description\":\"\",\"handler\":\"demo.noop\",\"params\":\"{}\",\"schedule\":\"{\\\"kind\\\":\\\"cron\\\",\\\"cron\\\":\\\"0 0 9 ? * MON-FRI\\\",\\\"dialect\\\":\\\"quartz\\\",\\\"zone\\\":\\\"Asia/Shanghai\\\"}\",\"overlap\":\"forbid\",\"misfire\":\"fire_once\",\"policy\":\"{\\\"format\\\":2,\\\"retry_interval\\\":10000,\\\"late_limit\\\":3600000,\\\"zone\\\":\\\"Asia/Shanghai\\\"}\"}',1,1798873378343,1798873378343,'',1);
INSERT INTO `belfry_job_versions` VALUES (463547302506910106,1,'create','dana','','{\"name\":\"发票\",\"group\":\"default\",\"description\":\"\",\"handler\":\"invoices.send\",\"params\":\"{\\\"region\\\":\\\"north\\\"}\",\"schedule\":\"{\\\"kind\\\":\\\"manual\\\",\\\"zone\\\":\\\"UTC\\\"}\",\"overlap\":\"forbid\",\"misfire\":\"fire_once\",\"policy\":\"{\\\"format\\\":2,\\\"retry_interval\\\":10000,\\\"late_limit\\\":3600000}\"}',0,0,1798873378420,'xfDsBv758lJJZM868b/nvZ+D+ZCWf839vv6Riq0KcvADKEqqaZu/ltBYsyLTjbUy2HrWs1uSgsUINg==',1);
INSERT INTO `belfry_job_versions` VALUES (463547302506910106,2,'edit','ann','params.region','{\"name\":\"发票\",\"group\":\"default\",\"description\":\"\",\"handler\":\"invoices.send\",\"params\":\"{\\\"region\\\":\\\"south\\\"}\",\"schedule\":\"{\\\"kind\\\":\\\"manual\\\",\\\"zone\\\":\\\"UTC\\\"}\",\"overlap\":\"forbid\",\"misfire\":\"fire_once\",\"policy\":\"{\\\"format\\\":2,\\\"retry_interval\\\":10000,\\\"late_limit\\\":3600000}\"}',0,0,1798873378460,'xfDsBv758lJJZM868b/nvZ+D+ZCWf839vv6Riq0KcvADKEqqaZu/ltBYsyLTjbUy2HrWs1uSgsUINg==',1);
INSERT INTO `belfry_job_versions` VALUES (463547303392060930,1,'create','dana','','{\"name\":\"restock\",\"group\":\"shop\",\"description\":\"Run it with belfry_HVUDCWKSEGG4LFK7HCIWTUJXYN\",\"handler\":\"demo.noop\",\"params\":\"{}\",\"schedule\":\"{\\\"kind\\\":\\\"manual\\\",\\\"zone\\\":\\\"UTC\\\"}\",\"overlap\":\"forbid\",\"misfire\":\"fire_once\",\"policy\":\"{\\\"format\\\":2,\\\"retry_interval\\\":10000,\\\"late_limit\\\":3600000}\"}',0,0,1798873378842,'',1);
INSERT INTO `belfry_job_versions` VALUES (463547304050520016,1,'create','ann','','{\"name\":\"thumbnails\",\"group\":\"media\",\"description\":\"\",\"handler\":\"demo.noop\",\"params\":\"{}\",\"schedule\":\"{\\\"kind\\\":\\\"cron\\\",\\\"cron\\\":\\\"0 3 * * *\\\",\\\"dialect\\\":\\\"unix\\\",\\\"zone\\\":\\\"Europe/Paris\\\",\\\"start_at\\\":\\\"2150-01-01T00:00:00.000Z\\\"}\",\"overlap\":\"queue\",\"misfire\":\"fire_once\",\"policy\":\"{\\\"format\\\":4,\\\"retry_interval\\\":10000,\\\"jitter\\\":30000,\\\"max_waiting\\\":3,\\\"owner\\\":\\\"The media team\\\",\\\"late_limit\\\":3600000,\\\"zone\\\":\\\"Europe/Paris\\\",\\\"labels\\\":{\\\"gpu\\\":\\\"large\\\"}}\"}',1,1798873379160,1798873379160,'',1);
INSERT INTO `belfry_job_versions` VALUES (463547304222319066,1,'create','dana','','{\"name\":\"daily close\",\"group\":\"default\",\"description\":\"\",\"handler\":\"ledger.post\",\"params\":\"{}\",\"schedule\":\"{\\\"kind\\\":\\\"cron\\\",\\\"cron\\\":\\\"0 18 * * *\\\",\\\"dialect\\\":\\\"unix\\\",\\\"zone\\\":\\\"UTC\\\"}\",\"overlap\":\"forbid\",\"misfire\":\"fire_once\",\"policy\":\"{\\\"format\\\":2,\\\"retry_interval\\\":10000,\\\"late_limit\\\":3600000}\"}',0,0,1798873379238,'',1);
INSERT INTO `belfry_job_versions` VALUES (463547304266433044,1,'create','dana','','{\"name\":\"extract\",\"group\":\"default\",\"description\":\"\",\"handler\":\"demo.log\",\"params\":\"{\\\"lines\\\":1,\\\"per_second\\\":5,\\\"text\\\":\\\"processed a record\\\"}\",\"schedule\":\"{\\\"kind\\\":\\\"manual\\\",\\\"zone\\\":\\\"UTC\\\"}\",\"overlap\":\"forbid\",\"misfire\":\"fire_once\",\"policy\":\"{\\\"format\\\":2,\\\"retry_interval\\\":10000,\\\"late_limit\\\":3600000}\"}',0,0,1798873379259,'',1);
INSERT INTO `belfry_job_versions` VALUES (463547304280911624,1,'create','dana','','{\"name\":\"load\",\"group\":\"default\",\"description\":\"\",\"handler\":\"ledger.post\",\"params\":\"{}\",\"schedule\":\"{\\\"kind\\\":\\\"after\\\",\\\"jobs\\\":[\\\"463547304266433044\\\"],\\\"when\\\":\\\"succeeded\\\"}\",\"overlap\":\"forbid\",\"misfire\":\"fire_once\",\"policy\":\"{\\\"format\\\":2,\\\"retry_interval\\\":10000,\\\"late_limit\\\":3600000}\"}',0,0,1798873379266,'',1);
INSERT INTO `belfry_job_versions` VALUES (463547304280911624,2,'enable','dana','','{\"name\":\"load\",\"group\":\"default\",\"description\":\"\",\"handler\":\"ledger.post\",\"params\":\"{}\",\"schedule\":\"{\\\"kind\\\":\\\"after\\\",\\\"jobs\\\":[\\\"463547304266433044\\\"],\\\"when\\\":\\\"succeeded\\\"}\",\"overlap\":\"forbid\",\"misfire\":\"fire_once\",\"policy\":\"{\\\"format\\\":2,\\\"retry_interval\\\":10000,\\\"late_limit\\\":3600000}\"}',1,1798873379270,1798873379270,'',1);
INSERT INTO `belfry_job_versions` VALUES (463547304302113724,1,'create','dana','','{\"name\":\"publish\",\"group\":\"default\",\"description\":\"\",\"handler\":\"ledger.post\",\"params\":\"{}\",\"schedule\":\"{\\\"kind\\\":\\\"after\\\",\\\"jobs\\\":[\\\"463547304280911624\\\"],\\\"when\\\":\\\"succeeded\\\"}\",\"overlap\":\"forbid\",\"misfire\":\"fire_once\",\"policy\":\"{\\\"format\\\":2,\\\"retry_interval\\\":10000,\\\"late_limit\\\":3600000}\"}',0,0,1798873379276,'',1);
INSERT INTO `belfry_job_versions` VALUES (463547304302113724,2,'enable','dana','','{\"name\":\"publish\",\"group\":\"default\",\"description\":\"\",\"handler\":\"ledger.post\",\"params\":\"{}\",\"schedule\":\"{\\\"kind\\\":\\\"after\\\",\\\"jobs\\\":[\\\"463547304280911624\\\"],\\\"when\\\":\\\"succeeded\\\"}\",\"overlap\":\"forbid\",\"misfire\":\"fire_once\",\"policy\":\"{\\\"format\\\":2,\\\"retry_interval\\\":10000,\\\"late_limit\\\":3600000}\"}',1,1798873379279,1798873379279,'',1);
INSERT INTO `belfry_job_versions` VALUES (463547304761563671,1,'create','dana','','{\"name\":\"regions\",\"group\":\"default\",\"description\":\"\",\"handler\":\"ledger.post\",\"params\":\"{}\",\"schedule\":\"{\\\"kind\\\":\\\"manual\\\",\\\"zone\\\":\\\"UTC\\\"}\",\"overlap\":\"forbid\",\"misfire\":\"fire_once\",\"policy\":\"{\\\"format\\\":4,\\\"retry_interval\\\":10000,\\\"expected_duration\\\":3600000,\\\"late_limit\\\":3600000,\\\"pool\\\":\\\"ledger\\\",\\\"fan_out\\\":{\\\"items\\\":[\\\"north\\\",\\\"south\\\",\\\"东\\\"],\\\"parallel\\\":1}}\"}',0,0,1798873379495,'tI0PqTdixyAlMyacN76FCEg0sVEJkDT5oYxOTE55sQacLfbMllWLC/OhVu4KbXpk0l2BDzycCwGjVA==',1);
INSERT INTO `belfry_job_versions` VALUES (463547306713615741,1,'create','dana','','{\"name\":\"settle\",\"group\":\"default\",\"description\":\"\",\"handler\":\"xxl.executor\",\"params\":\"{\\\"app\\\":\\\"billing\\\",\\\"handler\\\":\\\"settleAccounts\\\"}\",\"schedule\":\"{\\\"kind\\\":\\\"manual\\\",\\\"zone\\\":\\\"UTC\\\"}\",\"overlap\":\"forbid\",\"misfire\":\"fire_once\",\"policy\":\"{\\\"format\\\":2,\\\"retry_interval\\\":10000,\\\"late_limit\\\":3600000}\"}',0,0,1798873380426,'',1);
INSERT INTO `belfry_job_versions` VALUES (463547307559162369,1,'create','dana','','{\"name\":\"resize\",\"group\":\"default\",\"description\":\"Its workers use belfry_7CEI6Z5NXRXMZH5WNTLPDE3T3I\",\"handler\":\"images.resize\",\"params\":\"{\\\"$templates\\\":true,\\\"key\\\":\\\"${secret:bucket}\\\"}\",\"schedule\":\"{\\\"kind\\\":\\\"manual\\\",\\\"zone\\\":\\\"UTC\\\"}\",\"overlap\":\"forbid\",\"misfire\":\"fire_once\",\"policy\":\"{\\\"format\\\":3,\\\"retry_interval\\\":10000,\\\"late_limit\\\":3600000,\\\"templates\\\":true}\"}',0,0,1798873380829,'',1);
INSERT INTO `belfry_job_versions` VALUES (463547307798100975,1,'create','dana','','{\"name\":\"payroll\",\"group\":\"hr\",\"description\":\"\",\"handler\":\"demo.noop\",\"params\":\"{}\",\"schedule\":\"{\\\"kind\\\":\\\"cron\\\",\\\"cron\\\":\\\"0 9 * * *\\\",\\\"dialect\\\":\\\"unix\\\",\\\"zone\\\":\\\"Asia/Shanghai\\\",\\\"calendar\\\":\\\"office\\\",\\\"on_day_off\\\":\\\"skip\\\",\\\"working_days\\\":\\\"Pu-QAQI\\\"}\",\"overlap\":\"forbid\",\"misfire\":\"fire_once\",\"policy\":\"{\\\"format\\\":2,\\\"retry_interval\\\":10000,\\\"deadline\\\":7200000,\\\"late_limit\\\":3600000,\\\"zone\\\":\\\"Asia/Shanghai\\\"}\"}',0,0,1798873380943,'',1);
INSERT INTO `belfry_job_versions` VALUES (463547307798100975,2,'enable','ann','','{\"name\":\"payroll\",\"group\":\"hr\",\"description\":\"\",\"handler\":\"demo.noop\",\"params\":\"{}\",\"schedule\":\"{\\\"kind\\\":\\\"cron\\\",\\\"cron\\\":\\\"0 9 * * *\\\",\\\"dialect\\\":\\\"unix\\\",\\\"zone\\\":\\\"Asia/Shanghai\\\",\\\"calendar\\\":\\\"office\\\",\\\"on_day_off\\\":\\\"skip\\\",\\\"working_days\\\":\\\"Pu-QAQI\\\"}\",\"overlap\":\"forbid\",\"misfire\":\"fire_once\",\"policy\":\"{\\\"format\\\":2,\\\"retry_interval\\\":10000,\\\"deadline\\\":7200000,\\\"late_limit\\\":3600000,\\\"zone\\\":\\\"Asia/Shanghai\\\"}\"}',1,1798873380964,1798873380964,'',1);
INSERT INTO `belfry_job_versions` VALUES (463547319036653822,1,'create','dana','','{\"name\":\"meter\",\"group\":\"default\",\"description\":\"\",\"handler\":\"ledger.post\",\"params\":\"{}\",\"schedule\":\"{\\\"kind\\\":\\\"cron\\\",\\\"cron\\\":\\\"* * * * * *\\\",\\\"dialect\\\":\\\"spring\\\",\\\"zone\\\":\\\"UTC\\\",\\\"start_at\\\":\\\"2027-01-02T07:03:11.000Z\\\",\\\"end_at\\\":\\\"2027-01-02T07:03:13.000Z\\\"}\",\"overlap\":\"forbid\",\"misfire\":\"fire_all\",\"policy\":\"{\\\"retry_interval\\\":10000}\"}',0,0,1798873386302,'',1);
INSERT INTO `belfry_job_versions` VALUES (463547319036653822,2,'enable','ann','','{\"name\":\"meter\",\"group\":\"default\",\"description\":\"\",\"handler\":\"ledger.post\",\"params\":\"{}\",\"schedule\":\"{\\\"kind\\\":\\\"cron\\\",\\\"cron\\\":\\\"* * * * * *\\\",\\\"dialect\\\":\\\"spring\\\",\\\"zone\\\":\\\"UTC\\\",\\\"start_at\\\":\\\"2027-01-02T07:03:11.000Z\\\",\\\"end_at\\\":\\\"2027-01-02T07:03:13.000Z\\\"}\",\"overlap\":\"forbid\",\"misfire\":\"fire_all\",\"policy\":\"{\\\"retry_interval\\\":10000}\"}',1,1798873386339,1798873386339,'',1);
CREATE TABLE `belfry_jobs` (
  `id` bigint(20) NOT NULL,
  `name` varchar(128) NOT NULL,
  `job_group` varchar(128) NOT NULL,
  `folded_name` varchar(128) NOT NULL,
  `folded_group` varchar(128) NOT NULL,
  `description` text NOT NULL,
  `handler` varchar(128) NOT NULL,
  `params` mediumtext NOT NULL,
  `secrets` mediumtext NOT NULL,
  `secret_names` text NOT NULL,
  `schedule` text NOT NULL,
  `anchor_at` bigint(20) NOT NULL,
  `overlap` varchar(16) NOT NULL,
  `misfire` varchar(16) NOT NULL,
  `policy` mediumtext NOT NULL,
  `declaration` varchar(32) NOT NULL,
  `enabled` tinyint(1) NOT NULL,
  `disabled_by` varchar(255) NOT NULL,
  `disabled_reason` text NOT NULL,
  `disabled_until` bigint(20) NOT NULL,
  `version` int(11) NOT NULL,
  `last_change` int(11) NOT NULL,
  `revision` bigint(20) NOT NULL,
  `deleted_in` bigint(20) NOT NULL,
  `created_at` bigint(20) NOT NULL,
  `updated_at` bigint(20) NOT NULL,
  `root_id` bigint(20) NOT NULL DEFAULT 0,
  PRIMARY KEY (`id`),
  UNIQUE KEY `jobs_name` (`deleted_in`,`folded_name`,`folded_group`),
  KEY `jobs_handler` (`deleted_in`,`handler`),
  KEY `jobs_revision` (`revision`),
  KEY `jobs_disabled_until` (`disabled_until`),
  KEY `jobs_root` (`root_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_jobs` VALUES (463547293690441806,'prune-history','system','prune-history','system','Deletes old executions, attempts and logs. Each job\'s latest executions stay.','belfry.prune','{}','','','{\"kind\":\"cron\",\"cron\":\"17 * * * *\",\"dialect\":\"unix\",\"zone\":\"UTC\"}',1798873374216,'forbid','fire_once','{\"format\":2,\"retry_interval\":10000,\"late_limit\":3600000}','2:eef8b467953c12d9b0ae8976',1,'','',0,1,1,1,0,1798873374216,1798873374216,0);
INSERT INTO `belfry_jobs` VALUES (463547294447667170,'archive','default','archive','default','The token of ann is belfry_76W5DF47GSQ64ZVTP2UYPSPZGF','demo.fail','{\"how\":\"error\",\"message\":\"disk full\"}','','','{\"kind\":\"manual\",\"zone\":\"UTC\"}',0,'forbid','fire_once','{\"format\":2,\"max_retries\":1,\"retry_interval\":1000,\"late_limit\":3600000}','',0,'','',0,1,1,2,0,1798873374577,1798873374577,0);
INSERT INTO `belfry_jobs` VALUES (463547301292501351,'digest','default','digest','default','','agent.prompt','{\"agent\":\"analyst\",\"input\":\"Write a digest.\"}','','','{\"kind\":\"manual\",\"zone\":\"UTC\"}',1798873378033,'forbid','fire_once','{\"format\":2,\"retry_interval\":10000,\"late_limit\":3600000}','',0,'ann','Over budget',0,1,3,6,0,1798873377841,1798873378067,0);
INSERT INTO `belfry_jobs` VALUES (463547301794036028,'retired','default','retired','default','','demo.noop','{}','','','{\"kind\":\"manual\",\"zone\":\"UTC\"}',0,'forbid','fire_once','{\"format\":2,\"retry_interval\":10000,\"late_limit\":3600000}','',0,'','',0,2,2,8,8,1798873378080,1798873378144,0);
INSERT INTO `belfry_jobs` VALUES (463547302072673859,'report','default','report','default','','demo.noop','{}','','','{\"kind\":\"cron\",\"cron\":\"0 0 9 ? * MON-FRI\",\"dialect\":\"quartz\",\"zone\":\"Asia/Shanghai\"}',1798873378343,'forbid','fire_once','{\"format\":2,\"retry_interval\":10000,\"late_limit\":3600000,\"zone\":\"Asia/Shanghai\"}','',1,'','',0,1,2,10,0,1798873378213,1798873378343,0);
INSERT INTO `belfry_jobs` VALUES (463547302506910106,'发票','default','发票','default','','invoices.send','{\"region\":\"south\"}','xfDsBv758lJJZM868b/nvZ+D+ZCWf839vv6Riq0KcvADKEqqaZu/ltBYsyLTjbUy2HrWs1uSgsUINg==','password','{\"kind\":\"manual\",\"zone\":\"UTC\"}',0,'forbid','fire_once','{\"format\":2,\"retry_interval\":10000,\"late_limit\":3600000}','',0,'','',0,2,2,12,0,1798873378420,1798873378460,0);
INSERT INTO `belfry_jobs` VALUES (463547303392060930,'restock','shop','restock','shop','Run it with belfry_HVUDCWKSEGG4LFK7HCIWTUJXYN','demo.noop','{}','','','{\"kind\":\"manual\",\"zone\":\"UTC\"}',0,'forbid','fire_once','{\"format\":2,\"retry_interval\":10000,\"late_limit\":3600000}','',0,'','',0,1,1,14,0,1798873378842,1798873378842,0);
INSERT INTO `belfry_jobs` VALUES (463547304050520016,'thumbnails','media','thumbnails','media','','demo.noop','{}','','','{\"kind\":\"cron\",\"cron\":\"0 3 * * *\",\"dialect\":\"unix\",\"zone\":\"Europe/Paris\",\"start_at\":\"2150-01-01T00:00:00.000Z\"}',1798873379160,'queue','fire_once','{\"format\":4,\"retry_interval\":10000,\"jitter\":30000,\"max_waiting\":3,\"owner\":\"The media team\",\"late_limit\":3600000,\"zone\":\"Europe/Paris\",\"labels\":{\"gpu\":\"large\"}}','',1,'','',0,1,1,15,0,1798873379160,1798873379160,0);
INSERT INTO `belfry_jobs` VALUES (463547304222319066,'daily close','default','daily close','default','','ledger.post','{}','','','{\"kind\":\"cron\",\"cron\":\"0 18 * * *\",\"dialect\":\"unix\",\"zone\":\"UTC\"}',0,'forbid','fire_once','{\"format\":2,\"retry_interval\":10000,\"late_limit\":3600000}','',0,'','',0,1,1,17,0,1798873379238,1798873379238,0);
INSERT INTO `belfry_jobs` VALUES (463547304266433044,'extract','default','extract','default','','demo.log','{\"lines\":1,\"per_second\":5,\"text\":\"processed a record\"}','','','{\"kind\":\"manual\",\"zone\":\"UTC\"}',0,'forbid','fire_once','{\"format\":2,\"retry_interval\":10000,\"late_limit\":3600000}','',0,'','',0,1,1,21,0,1798873379259,1798873379259,463547304266433044);
INSERT INTO `belfry_jobs` VALUES (463547304280911624,'load','default','load','default','','ledger.post','{}','','','{\"kind\":\"after\",\"jobs\":[\"463547304266433044\"],\"when\":\"succeeded\"}',1798873379270,'forbid','fire_once','{\"format\":2,\"retry_interval\":10000,\"late_limit\":3600000}','',1,'','',0,1,2,20,0,1798873379266,1798873379270,463547304266433044);
INSERT INTO `belfry_jobs` VALUES (463547304302113724,'publish','default','publish','default','','ledger.post','{}','','','{\"kind\":\"after\",\"jobs\":[\"463547304280911624\"],\"when\":\"succeeded\"}',1798873379279,'forbid','fire_once','{\"format\":2,\"retry_interval\":10000,\"late_limit\":3600000}','',1,'','',0,1,2,22,0,1798873379276,1798873379279,463547304266433044);
INSERT INTO `belfry_jobs` VALUES (463547304761563671,'regions','default','regions','default','','ledger.post','{}','tI0PqTdixyAlMyacN76FCEg0sVEJkDT5oYxOTE55sQacLfbMllWLC/OhVu4KbXpk0l2BDzycCwGjVA==','password','{\"kind\":\"manual\",\"zone\":\"UTC\"}',0,'forbid','fire_once','{\"format\":4,\"retry_interval\":10000,\"expected_duration\":3600000,\"late_limit\":3600000,\"pool\":\"ledger\",\"fan_out\":{\"items\":[\"north\",\"south\",\"东\"],\"parallel\":1}}','',0,'','',0,1,1,24,0,1798873379495,1798873379495,0);
INSERT INTO `belfry_jobs` VALUES (463547306713615741,'settle','default','settle','default','','xxl.executor','{\"app\":\"billing\",\"handler\":\"settleAccounts\"}','','','{\"kind\":\"manual\",\"zone\":\"UTC\"}',0,'forbid','fire_once','{\"format\":2,\"retry_interval\":10000,\"late_limit\":3600000}','',0,'','',0,1,1,25,0,1798873380426,1798873380426,0);
INSERT INTO `belfry_jobs` VALUES (463547307559162369,'resize','default','resize','default','Its workers use belfry_7CEI6Z5NXRXMZH5WNTLPDE3T3I','images.resize','{\"$templates\":true,\"key\":\"${secret:bucket}\"}','','','{\"kind\":\"manual\",\"zone\":\"UTC\"}',0,'forbid','fire_once','{\"format\":3,\"retry_interval\":10000,\"late_limit\":3600000,\"templates\":true}','',0,'','',0,1,1,27,0,1798873380829,1798873380829,0);
INSERT INTO `belfry_jobs` VALUES (463547307798100975,'payroll','hr','payroll','hr','','demo.noop','{}','','','{\"kind\":\"cron\",\"cron\":\"0 9 * * *\",\"dialect\":\"unix\",\"zone\":\"Asia/Shanghai\",\"calendar\":\"office\",\"on_day_off\":\"skip\",\"working_days\":\"Pu-QAQI\"}',1798873380964,'forbid','fire_once','{\"format\":2,\"retry_interval\":10000,\"deadline\":7200000,\"late_limit\":3600000,\"zone\":\"Asia/Shanghai\"}','',1,'','',0,1,2,30,0,1798873380943,1798873380964,0);
INSERT INTO `belfry_jobs` VALUES (463547319036653822,'meter','default','meter','default','','ledger.post','{}','','','{\"kind\":\"cron\",\"cron\":\"* * * * * *\",\"dialect\":\"spring\",\"zone\":\"UTC\",\"start_at\":\"2027-01-02T07:03:11.000Z\",\"end_at\":\"2027-01-02T07:03:13.000Z\"}',1798873386339,'forbid','fire_all','{\"retry_interval\":10000}','',1,'','',0,1,2,32,0,1798873386302,1798873386339,0);
CREATE TABLE `belfry_log_lines` (
  `execution_id` bigint(20) NOT NULL,
  `attempt` int(11) NOT NULL,
  `number` bigint(20) NOT NULL,
  `logged_at` bigint(20) NOT NULL,
  `level` int(11) NOT NULL,
  `text` text NOT NULL,
  PRIMARY KEY (`execution_id`,`attempt`,`number`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_log_lines` VALUES (463547294690586907,1,1,1798873374716,0,'connecting attempt=1');
INSERT INTO `belfry_log_lines` VALUES (463547294690586907,1,2,1798873374716,8,'disk full');
INSERT INTO `belfry_log_lines` VALUES (463547294690586907,2,1,1798873375744,0,'connecting attempt=2');
INSERT INTO `belfry_log_lines` VALUES (463547294690586907,2,2,1798873375744,8,'disk full');
INSERT INTO `belfry_log_lines` VALUES (463547301357519349,1,1,1798873377895,0,'asking the agent agent=analyst model=small');
INSERT INTO `belfry_log_lines` VALUES (463547301357519349,1,2,1798873377901,0,'# Digest');
INSERT INTO `belfry_log_lines` VALUES (463547301357519349,1,3,1798873377901,0,'All invoices went out.');
INSERT INTO `belfry_log_lines` VALUES (463547301357519349,1,4,1798873377901,0,'tokens used prompt=1200 completion=34 total=1234');
INSERT INTO `belfry_log_lines` VALUES (463547302739724563,1,1,1798873378585,4,'sending 发票 🧾 customer=\"O\'Brien \\\\ Sons\"');
INSERT INTO `belfry_log_lines` VALUES (463547304312412121,1,1,1798873379302,0,'processed a record line=1');
INSERT INTO `belfry_log_lines` VALUES (463547306856350254,1,1,1798873380621,0,'Sent to http://127.0.0.1:41453 with the log id 1798873380574362.');
INSERT INTO `belfry_log_lines` VALUES (463547306856350254,1,2,1798873398301,0,'This node stops following the run, which goes on at http://127.0.0.1:41453.');
CREATE TABLE `belfry_marks` (
  `job_id` bigint(20) NOT NULL,
  `revision` bigint(20) NOT NULL,
  `need` varchar(160) NOT NULL,
  `next_due_at` bigint(20) NOT NULL,
  `last_due_at` bigint(20) NOT NULL,
  `catch_up_at` bigint(20) NOT NULL,
  `admitted_at` bigint(20) NOT NULL,
  `gap_id` bigint(20) NOT NULL,
  `job_number` bigint(20) NOT NULL DEFAULT 0,
  `catch_up_until` bigint(20) NOT NULL DEFAULT 0,
  PRIMARY KEY (`job_id`),
  KEY `marks_next_due` (`next_due_at`),
  KEY `marks_catch_up` (`catch_up_at`),
  KEY `marks_need` (`need`),
  KEY `marks_job_number` (`job_number`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_marks` VALUES (463547293690441806,1,'job 73f5d19524255a437e7d87d1',1798874220000,1798873374216,0,0,0,208975,0);
INSERT INTO `belfry_marks` VALUES (463547294447667170,2,'demo.fail',9223372036854775807,0,0,0,0,208976,0);
INSERT INTO `belfry_marks` VALUES (463547301292501351,6,'agent.prompt',9223372036854775807,1798873378033,0,0,0,208977,0);
INSERT INTO `belfry_marks` VALUES (463547301794036028,8,'',9223372036854775807,0,0,0,0,208978,0);
INSERT INTO `belfry_marks` VALUES (463547302072673859,10,'demo.noop',1799024400000,1798873378343,0,0,0,208979,0);
INSERT INTO `belfry_marks` VALUES (463547302506910106,12,'invoices.send',9223372036854775807,0,0,0,0,208980,0);
INSERT INTO `belfry_marks` VALUES (463547303392060930,14,'demo.noop',9223372036854775807,0,0,0,0,208981,0);
INSERT INTO `belfry_marks` VALUES (463547304050520016,15,'demo.noop',5680288800000,1798873379160,0,0,0,208982,0);
INSERT INTO `belfry_marks` VALUES (463547304222319066,17,'ledger.post',9223372036854775807,0,0,0,0,208983,0);
INSERT INTO `belfry_marks` VALUES (463547304266433044,21,'demo.log',9223372036854775807,0,0,0,0,208984,0);
INSERT INTO `belfry_marks` VALUES (463547304280911624,20,'ledger.post',9223372036854775807,1798873379270,0,0,0,208985,0);
INSERT INTO `belfry_marks` VALUES (463547304302113724,22,'ledger.post',9223372036854775807,1798873379279,0,0,0,208986,0);
INSERT INTO `belfry_marks` VALUES (463547304761563671,24,'ledger.post',9223372036854775807,0,0,0,0,208987,0);
INSERT INTO `belfry_marks` VALUES (463547306713615741,25,'xxl.executor',9223372036854775807,0,0,0,0,208988,0);
INSERT INTO `belfry_marks` VALUES (463547307559162369,27,'images.resize',9223372036854775807,0,0,0,0,208989,0);
INSERT INTO `belfry_marks` VALUES (463547307798100975,30,'demo.noop',1799024400000,1798873380964,0,0,0,208990,0);
INSERT INTO `belfry_marks` VALUES (463547319036653822,32,'ledger.post',9223372036854775807,1798873393000,0,0,0,208991,0);
CREATE TABLE `belfry_migration_lock` (
  `id` int(11) NOT NULL,
  `holder` varchar(32) NOT NULL,
  `lease_until` bigint(20) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_migration_lock` VALUES (1,'',0);
CREATE TABLE `belfry_migrations` (
  `id` bigint(20) unsigned NOT NULL AUTO_INCREMENT,
  `version_id` bigint(20) NOT NULL,
  `is_applied` varchar(255) NOT NULL,
  `tstamp` datetime DEFAULT current_timestamp(),
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=49 DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
INSERT INTO `belfry_migrations` VALUES (1,0,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (2,1,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (3,2,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (4,3,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (5,4,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (6,5,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (7,-1,'A newer Belfry has upgraded this database, and this version cannot use it. Run the newer version, or restore the backup from before the upgrade.','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (8,6,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (9,7,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (10,8,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (11,9,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (12,10,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (13,11,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (14,12,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (15,13,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (16,14,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (17,16,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (18,17,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (19,18,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (20,19,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (21,20,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (22,21,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (23,22,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (24,23,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (25,24,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (26,25,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (27,26,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (28,27,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (29,28,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (30,29,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (31,31,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (32,32,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (33,33,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (34,34,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (35,35,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (36,37,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (37,38,'1','2027-01-02 07:02:53');
INSERT INTO `belfry_migrations` VALUES (38,42,'1','2027-01-02 07:02:54');
INSERT INTO `belfry_migrations` VALUES (39,47,'1','2027-01-02 07:02:54');
INSERT INTO `belfry_migrations` VALUES (40,49,'1','2027-01-02 07:02:54');
INSERT INTO `belfry_migrations` VALUES (41,50,'1','2027-01-02 07:02:54');
INSERT INTO `belfry_migrations` VALUES (42,51,'1','2027-01-02 07:02:54');
INSERT INTO `belfry_migrations` VALUES (43,52,'1','2027-01-02 07:02:54');
INSERT INTO `belfry_migrations` VALUES (44,53,'1','2027-01-02 07:02:54');
INSERT INTO `belfry_migrations` VALUES (45,55,'1','2027-01-02 07:02:54');
INSERT INTO `belfry_migrations` VALUES (46,56,'1','2027-01-02 07:02:54');
INSERT INTO `belfry_migrations` VALUES (47,57,'1','2027-01-02 07:02:54');
INSERT INTO `belfry_migrations` VALUES (48,60,'1','2027-01-02 07:02:54');
CREATE TABLE `belfry_nodes` (
  `id` varchar(32) NOT NULL,
  `name` varchar(128) NOT NULL,
  `version` varchar(128) NOT NULL,
  `read_only` tinyint(1) NOT NULL,
  `abilities` mediumtext NOT NULL,
  `handlers` mediumtext NOT NULL,
  `troubles` text NOT NULL,
  `started_at` bigint(20) NOT NULL,
  `seen_at` bigint(20) NOT NULL,
  `lease_until` bigint(20) NOT NULL,
  `leaving` tinyint(1) NOT NULL,
  `drained` tinyint(1) NOT NULL,
  `running` int(11) NOT NULL,
  `waiting` int(11) NOT NULL,
  `concurrency` int(11) NOT NULL,
  `manual_runs` int(11) NOT NULL,
  `labels` text DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_nodes` VALUES ('ABPUIUBF26F3D4VFNAM2T6QRQ4','node-1','devel',0,'{\"agent.prompt\":\"\",\"belfry.failures\":\"\",\"belfry.prune\":\"\",\"demo.fail\":\"\",\"demo.flaky\":\"\",\"demo.log\":\"\",\"demo.noop\":\"\",\"demo.progress\":\"\",\"invoices.send\":\"\",\"job 73f5d19524255a437e7d87d1\":\"2:eef8b467953c12d9b0ae8976\",\"ledger.post\":\"\",\"xxl.executor\":\"\"}','[{\"key\":\"agent.prompt\",\"description\":\"Ask an agent\",\"function\":\"github.com/belfry/belfry/scheduler/agent.(*Service).prompt\",\"params\":{\"fields\":[{\"name\":\"agent\",\"label\":\"Agent\",\"type\":\"string\",\"max\":\"128\"},{\"name\":\"input\",\"label\":\"Input\",\"help\":\"What the agent is asked at each run.\",\"type\":\"text\",\"required\":true}]},\"markdown\":true},{\"key\":\"belfry.failures\",\"description\":\"List the jobs that have failed or missed due times lately, with their errors\",\"function\":\"github.com/belfry/belfry/scheduler/agent.(*Service).failures\",\"params\":{\"fields\":[{\"name\":\"hours\",\"label\":\"Hours\",\"help\":\"How far back to look.\",\"type\":\"integer\",\"default\":\"24\",\"min\":\"1\",\"max\":\"744\"},{\"name\":\"group\",\"label\":\"Group\",\"help\":\"Only the jobs of this group. Leave it empty for all.\",\"type\":\"string\",\"max\":\"128\"}]},\"tool\":true},{\"key\":\"belfry.prune\",\"description\":\"Delete history that is older than the retention time\",\"function\":\"github.com/belfry/belfry/scheduler.(*Scheduler).prune\",\"params\":{\"fields\":[]}},{\"key\":\"demo.fail\",\"description\":\"Fail with an error or a panic\",\"function\":\"github.com/belfry/belfry/scheduler/builtin.fail\",\"params\":{\"fields\":[{\"name\":\"message\",\"label\":\"Message\",\"type\":\"string\",\"default\":\"connection refused\"},{\"name\":\"how\",\"label\":\"Kind of failure\",\"help\":\"Only a plain error is retried.\",\"type\":\"choice\",\"default\":\"error\",\"options\":[\"error\",\"permanent\",\"panic\"]}]}},{\"key\":\"demo.flaky\",\"description\":\"Fail some attempts at random\",\"function\":\"github.com/belfry/belfry/scheduler/builtin.failSometimes\",\"params\":{\"fields\":[{\"name\":\"percent\",\"label\":\"Percentage of attempts that fail\",\"type\":\"integer\",\"default\":\"50\",\"min\":\"0\",\"max\":\"100\"}]}},{\"key\":\"demo.log\",\"description\":\"Write log lines of every level\",\"function\":\"github.com/belfry/belfry/scheduler/builtin.writeLines\",\"params\":{\"fields\":[{\"name\":\"lines\",\"label\":\"Lines\",\"type\":\"integer\",\"default\":\"20\",\"min\":\"1\",\"max\":\"1000000\"},{\"name\":\"per_second\",\"label\":\"Lines a second\",\"help\":\"With 0, they are written as fast as possible.\",\"type\":\"integer\",\"default\":\"5\",\"min\":\"0\",\"max\":\"1000000\"},{\"name\":\"text\",\"label\":\"Text\",\"type\":\"string\",\"default\":\"processed a record\"}]}},{\"key\":\"demo.noop\",\"description\":\"Do nothing, successfully\",\"function\":\"github.com/belfry/belfry/scheduler/builtin.doNothing\",\"params\":{\"fields\":[]}},{\"key\":\"demo.progress\",\"description\":\"Work through steps and show progress\",\"function\":\"github.com/belfry/belfry/scheduler/builtin.workThroughSteps\",\"params\":{\"fields\":[{\"name\":\"steps\",\"label\":\"Steps\",\"type\":\"integer\",\"default\":\"10\",\"min\":\"1\",\"max\":\"10000\"},{\"name\":\"duration\",\"label\":\"Duration\",\"type\":\"duration\",\"default\":\"10s\",\"min\":\"0s\",\"max\":\"24h\"}]},\"tool\":true},{\"key\":\"invoices.send\",\"description\":\"Send invoices\",\"function\":\"github.com/belfry/belfry/migrations_test.init.func1\",\"params\":{\"fields\":[{\"name\":\"region\",\"label\":\"Region\",\"type\":\"string\"},{\"name\":\"password\",\"label\":\"Password\",\"type\":\"secret\"}]}},{\"key\":\"ledger.post\",\"description\":\"Post to the ledger\",\"function\":\"github.com/belfry/belfry/migrations_test.init.func2\",\"params\":{\"fields\":[{\"name\":\"password\",\"label\":\"Password\",\"type\":\"secret\"}]}},{\"key\":\"xxl.executor\",\"description\":\"Run a handler on an xxl-job executor\",\"function\":\"github.com/belfry/belfry/scheduler/executor.(*Service).handle\",\"params\":{\"fields\":[{\"name\":\"app\",\"label\":\"App\",\"help\":\"The name under which its executors register.\",\"type\":\"string\",\"required\":true,\"max\":\"128\"},{\"name\":\"handler\",\"label\":\"Executor\'s handler\",\"help\":\"The name that the executor knows it by, as in @XxlJob.\",\"type\":\"string\",\"required\":true,\"max\":\"255\"},{\"name\":\"param\",\"label\":\"Param\",\"help\":\"The text that the handler is given.\",\"type\":\"text\",\"masked\":true,\"sent_to\":[\"app\"]}]}}]','[{\"reason\":\"no node up\",\"from\":1798873372195,\"through\":1798873374202},{\"reason\":\"no node up\",\"from\":1798873384287,\"through\":1798873398343}]',1798873374195,1798873398343,1798873398343,1,1,0,0,1000,16,'{}');
CREATE TABLE `belfry_parts` (
  `id` bigint(20) NOT NULL,
  `execution_id` bigint(20) NOT NULL,
  `number` int(11) NOT NULL,
  `total` int(11) NOT NULL,
  `item` text NOT NULL,
  `pin` varchar(32) NOT NULL DEFAULT '',
  `status` varbinary(16) NOT NULL,
  `started_at` bigint(20) NOT NULL DEFAULT 0,
  `finished_at` bigint(20) NOT NULL DEFAULT 0,
  `node` varchar(128) NOT NULL DEFAULT '',
  `attempt` int(11) NOT NULL DEFAULT 0,
  `attempt_started_at` bigint(20) NOT NULL DEFAULT 0,
  `progress_done` bigint(20) NOT NULL DEFAULT 0,
  `progress_total` bigint(20) NOT NULL DEFAULT 0,
  `unresponsive` tinyint(1) NOT NULL DEFAULT 0,
  `summary` text NOT NULL,
  `result` mediumtext NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `parts_number` (`execution_id`,`number`),
  KEY `parts_status` (`execution_id`,`status`,`number`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_parts` VALUES (-463547305055199100,463547304855810546,2,3,'东','','QUEUED',0,0,'',0,0,0,0,0,'','');
INSERT INTO `belfry_parts` VALUES (-463547305055199099,463547304855810546,1,3,'south','','QUEUED',1798873380030,0,'node-1',1,1798873380030,0,0,0,'handed over: the node shut down','');
INSERT INTO `belfry_parts` VALUES (-463547305055199098,463547304855810546,0,3,'north','','SUCCESS',1798873379824,1798873379824,'node-1',1,1798873379824,0,0,0,'','posted before the dump');
CREATE TABLE `belfry_policies` (
  `kind` varchar(8) NOT NULL,
  `subject` varchar(160) NOT NULL,
  `object` varchar(160) NOT NULL,
  PRIMARY KEY (`kind`,`subject`,`object`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_policies` VALUES ('g','user:1','role:admin');
INSERT INTO `belfry_policies` VALUES ('g','user:2','role:finance');
INSERT INTO `belfry_policies` VALUES ('g','user:5','role:worker');
INSERT INTO `belfry_policies` VALUES ('p','role:admin','monitor:agent:manage');
INSERT INTO `belfry_policies` VALUES ('p','role:admin','monitor:alert:manage');
INSERT INTO `belfry_policies` VALUES ('p','role:admin','monitor:calendar:manage');
INSERT INTO `belfry_policies` VALUES ('p','role:admin','monitor:job:add');
INSERT INTO `belfry_policies` VALUES ('p','role:admin','monitor:job:changeStatus');
INSERT INTO `belfry_policies` VALUES ('p','role:admin','monitor:job:edit');
INSERT INTO `belfry_policies` VALUES ('p','role:admin','monitor:job:list');
INSERT INTO `belfry_policies` VALUES ('p','role:admin','monitor:job:log:list');
INSERT INTO `belfry_policies` VALUES ('p','role:admin','monitor:job:log:remove');
INSERT INTO `belfry_policies` VALUES ('p','role:admin','monitor:job:remove');
INSERT INTO `belfry_policies` VALUES ('p','role:admin','monitor:job:run');
INSERT INTO `belfry_policies` VALUES ('p','role:admin','monitor:job:runWithParams');
INSERT INTO `belfry_policies` VALUES ('p','role:admin','monitor:pool:manage');
INSERT INTO `belfry_policies` VALUES ('p','role:admin','monitor:secret:manage');
INSERT INTO `belfry_policies` VALUES ('p','role:admin','monitor:task:add');
INSERT INTO `belfry_policies` VALUES ('p','role:admin','monitor:worker:connect');
INSERT INTO `belfry_policies` VALUES ('p','role:admin','system:audit:list');
INSERT INTO `belfry_policies` VALUES ('p','role:admin','system:role:manage');
INSERT INTO `belfry_policies` VALUES ('p','role:admin','system:user:manage');
INSERT INTO `belfry_policies` VALUES ('p','role:editor','monitor:job:add');
INSERT INTO `belfry_policies` VALUES ('p','role:editor','monitor:job:changeStatus');
INSERT INTO `belfry_policies` VALUES ('p','role:editor','monitor:job:edit');
INSERT INTO `belfry_policies` VALUES ('p','role:editor','monitor:job:list');
INSERT INTO `belfry_policies` VALUES ('p','role:editor','monitor:job:log:list');
INSERT INTO `belfry_policies` VALUES ('p','role:editor','monitor:job:remove');
INSERT INTO `belfry_policies` VALUES ('p','role:editor','monitor:job:run');
INSERT INTO `belfry_policies` VALUES ('p','role:editor','monitor:job:runWithParams');
INSERT INTO `belfry_policies` VALUES ('p','role:editor','monitor:task:add');
INSERT INTO `belfry_policies` VALUES ('p','role:finance','monitor:job:list');
INSERT INTO `belfry_policies` VALUES ('p','role:finance','monitor:job:run');
INSERT INTO `belfry_policies` VALUES ('p','role:operator','monitor:job:changeStatus');
INSERT INTO `belfry_policies` VALUES ('p','role:operator','monitor:job:list');
INSERT INTO `belfry_policies` VALUES ('p','role:operator','monitor:job:log:list');
INSERT INTO `belfry_policies` VALUES ('p','role:operator','monitor:job:run');
INSERT INTO `belfry_policies` VALUES ('p','role:support','monitor:job:list');
INSERT INTO `belfry_policies` VALUES ('p','role:support','monitor:job:log:list');
INSERT INTO `belfry_policies` VALUES ('p','role:worker','monitor:worker:connect');
CREATE TABLE `belfry_policy_version` (
  `id` int(11) NOT NULL,
  `version` bigint(20) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
INSERT INTO `belfry_policy_version` VALUES (1,18);
CREATE TABLE `belfry_pools` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `name` varchar(128) NOT NULL,
  `folded_name` varchar(128) NOT NULL,
  `places` int(11) NOT NULL,
  `version` int(11) NOT NULL,
  `created_at` bigint(20) NOT NULL,
  `updated_at` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `pools_name` (`folded_name`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_pools` VALUES (1,'ledger','ledger',1,1,1798873379480,1798873379480);
CREATE TABLE `belfry_queue` (
  `job_id` bigint(20) NOT NULL,
  `slot` bigint(20) NOT NULL DEFAULT 0,
  `execution_id` bigint(20) NOT NULL,
  `owner` varbinary(32) NOT NULL,
  `epoch` int(11) NOT NULL DEFAULT 0,
  `lane` tinyint(4) NOT NULL DEFAULT 0,
  `need` varbinary(160) NOT NULL,
  `not_before` bigint(20) NOT NULL,
  `policy` mediumtext NOT NULL,
  `secrets` mediumtext NOT NULL DEFAULT (''),
  `from_code` tinyint(1) NOT NULL DEFAULT 0,
  `is_manual` tinyint(1) NOT NULL DEFAULT 0,
  `sets_next_due` tinyint(1) NOT NULL DEFAULT 0,
  `cancelled` tinyint(1) NOT NULL DEFAULT 0,
  `has_slow_check` tinyint(1) NOT NULL DEFAULT 0,
  `expected_at` bigint(20) NOT NULL,
  `started_at` bigint(20) NOT NULL,
  `waited` bigint(20) NOT NULL DEFAULT 0,
  `losses` int(11) NOT NULL DEFAULT 0,
  `retries` int(11) NOT NULL DEFAULT 0,
  `awaited` tinyint(1) NOT NULL DEFAULT 0,
  `replaced` tinyint(1) NOT NULL DEFAULT 0,
  `backlog_id` bigint(20) NOT NULL DEFAULT 0,
  `pool` varbinary(512) NOT NULL DEFAULT '',
  `frozen_by` int(11) NOT NULL DEFAULT 0,
  `confirmed_at` bigint(20) NOT NULL DEFAULT 0,
  PRIMARY KEY (`job_id`,`slot`),
  KEY `queue_lines` (`owner`,`lane`,`frozen_by`,`pool`,`need`,`not_before`,`job_id`,`slot`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_queue` VALUES (-463547304855810546,463547305055199099,-463547305055199099,'',1,0,'ledger.post#ABPUIUBF26',1798873379908,'{\"format\":4,\"retry_interval\":10000,\"late_limit\":3600000,\"pool\":\"ledger\"}','tI0PqTdixyAlMyacN76FCEg0sVEJkDT5oYxOTE55sQacLfbMllWLC/OhVu4KbXpk0l2BDzycCwGjVA==',0,0,0,0,0,1798873379908,1798873380030,0,0,0,0,0,0,'ledger',0,0);
INSERT INTO `belfry_queue` VALUES (1121331110035458,463547305953067009,463547305953067009,'',1,10,'ledger.post',1798873380336,'{\"max_retries\":2,\"retry_interval\":10000}','gJh7YE/oRhR26KpHTWdsRZUXafItr05H8MTUz8orlOwqgI/76B2Qf1GE8AsZ0Dczaa/SKWS28J9U4w==',0,0,0,0,0,1798873380336,1798873380409,0,0,0,0,0,0,'',0,0);
INSERT INTO `belfry_queue` VALUES (463547302506910106,0,463547302739724563,'',1,0,'invoices.send',1798873398298,'{\"format\":2,\"retry_interval\":10000,\"late_limit\":3600000}','xfDsBv758lJJZM868b/nvZ+D+ZCWf839vv6Riq0KcvADKEqqaZu/ltBYsyLTjbUy2HrWs1uSgsUINg==',0,1,0,0,0,1798873378531,1798873378585,0,0,0,0,0,0,'',0,0);
INSERT INTO `belfry_queue` VALUES (463547304222319066,0,463547304243179023,'',1,0,'ledger.post',1798873398298,'{\"format\":2,\"retry_interval\":10000,\"late_limit\":3600000}','',0,0,0,0,0,1798873379252,1798873379296,0,0,0,1,0,463547304241040289,'',0,0);
INSERT INTO `belfry_queue` VALUES (463547304280911624,0,463547304453119976,'',1,0,'ledger.post',1798873398296,'{\"format\":2,\"retry_interval\":10000,\"late_limit\":3600000}','',0,0,0,0,0,1798873379358,1798873379392,0,0,0,1,0,0,'',0,0);
INSERT INTO `belfry_queue` VALUES (463547304761563671,0,463547304855810546,'',1,9,'ledger.post',9223372036854775807,'{\"format\":4,\"retry_interval\":10000,\"expected_duration\":3600000,\"late_limit\":3600000,\"pool\":\"ledger\",\"fan_out\":{\"shards\":3,\"parallel\":1}}','tI0PqTdixyAlMyacN76FCEg0sVEJkDT5oYxOTE55sQacLfbMllWLC/OhVu4KbXpk0l2BDzycCwGjVA==',0,1,0,0,1,1798873379540,1798873379593,0,0,0,0,0,0,'ledger',0,0);
INSERT INTO `belfry_queue` VALUES (463547306713615741,0,463547306856350254,'',1,0,'xxl.executor',1798873398301,'{\"format\":2,\"retry_interval\":10000,\"late_limit\":3600000}','',0,1,0,0,0,1798873380494,1798873380562,0,0,0,0,0,0,'',0,0);
INSERT INTO `belfry_queue` VALUES (463547307559162369,0,463547307613391401,'wJA57NUW4325UWLSNDMEDDU43BS',0,0,'images.resize',1798873380855,'{\"format\":3,\"retry_interval\":10000,\"late_limit\":3600000,\"templates\":true}','',0,1,0,0,0,1798873380855,1798873380901,0,0,0,0,0,0,'',0,0);
INSERT INTO `belfry_queue` VALUES (463547319036653822,0,463547328890089567,'',0,0,'ledger.post',1798873396255,'{\"retry_interval\":10000}','',0,0,0,0,0,1798873396258,0,0,0,0,1,0,463547319036653822,'',0,0);
CREATE TABLE `belfry_refusals` (
  `job_id` bigint(20) NOT NULL,
  `node_id` varchar(32) NOT NULL,
  `cause` text NOT NULL,
  PRIMARY KEY (`job_id`,`node_id`),
  KEY `refusals_node` (`node_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_refusals` VALUES (463547304050520016,'ABPUIUBF26F3D4VFNAM2T6QRQ4','the node lacks the job\'s labels');
CREATE TABLE `belfry_requests` (
  `digest` char(64) NOT NULL,
  `started_id` bigint(20) NOT NULL,
  `created_at` bigint(20) NOT NULL,
  PRIMARY KEY (`digest`),
  KEY `requests_created` (`created_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_requests` VALUES ('923accce5a5513e91880baf1692315e44876b6007e55a8b13652bda6c9f1b1d3',463547304241040289,1798873379247);
CREATE TABLE `belfry_roles` (
  `name` varchar(128) NOT NULL,
  `description` varchar(512) NOT NULL,
  `version` bigint(20) NOT NULL DEFAULT 1,
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_roles` VALUES ('admin','',1);
INSERT INTO `belfry_roles` VALUES ('editor','',1);
INSERT INTO `belfry_roles` VALUES ('finance','',9);
INSERT INTO `belfry_roles` VALUES ('operator','',1);
INSERT INTO `belfry_roles` VALUES ('support','',1);
INSERT INTO `belfry_roles` VALUES ('worker','',1);
CREATE TABLE `belfry_runs` (
  `root_id` bigint(20) NOT NULL,
  `job_id` bigint(20) NOT NULL,
  `listed_at` bigint(20) NOT NULL,
  `scheduled_at` bigint(20) NOT NULL,
  `last_scheduled_at` bigint(20) NOT NULL,
  `zone` varchar(64) NOT NULL,
  `confirmed_at` bigint(20) NOT NULL,
  `in_backfill` tinyint(1) NOT NULL,
  `status` varchar(16) NOT NULL,
  `cancelled` tinyint(1) NOT NULL,
  `finished_at` bigint(20) NOT NULL,
  `look_at` bigint(20) NOT NULL,
  `steps` mediumtext NOT NULL,
  `resumes` mediumtext DEFAULT NULL,
  PRIMARY KEY (`root_id`),
  KEY `runs_job` (`job_id`,`listed_at`),
  KEY `runs_look` (`look_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_runs` VALUES (463547304312412121,463547304266433044,1798873379281,1798873379281,1798873379281,'UTC',0,0,'RUNNING',0,0,0,'[{\"job\":463547304266433044,\"group\":\"default\",\"name\":\"extract\",\"version\":1,\"execution\":463547304312412121,\"status\":\"SUCCESS\"},{\"job\":463547304280911624,\"group\":\"default\",\"name\":\"load\",\"after\":[0],\"when\":\"succeeded\",\"execution\":463547304453119976,\"status\":\"QUEUED\"},{\"job\":463547304302113724,\"group\":\"default\",\"name\":\"publish\",\"after\":[1],\"when\":\"succeeded\",\"version\":1}]',NULL);
CREATE TABLE `belfry_secrets` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `name` varchar(64) NOT NULL,
  `folded_name` varchar(64) NOT NULL,
  `value` mediumtext NOT NULL,
  `send_to` mediumtext NOT NULL,
  `handlers` mediumtext NOT NULL,
  `job_groups` mediumtext NOT NULL,
  `version` int(11) NOT NULL,
  `value_changed_by` varchar(255) NOT NULL,
  `value_changed_at` bigint(20) NOT NULL,
  `created_at` bigint(20) NOT NULL,
  `updated_at` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `secrets_name` (`folded_name`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_secrets` VALUES (1,'bucket','bucket','46vVzKIJa2haihtlfcbC9yvwVcc7MJQlyuyKsaYTUzefEvWixPY7oXcN','[]','[\"images.resize\"]','[]',1,'ann',1798873380827,1798873380827,1798873380827);
CREATE TABLE `belfry_setup_links` (
  `hash` char(64) NOT NULL,
  `expires_at` bigint(20) NOT NULL,
  PRIMARY KEY (`hash`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_setup_links` VALUES ('6443ba7699b95d78be90689c7b09f7f2a90dadf116682eb29a4e9f7b834545cf',1798876974230);
CREATE TABLE `belfry_sign_in_limits` (
  `bucket` char(64) NOT NULL,
  `attempts` int(11) NOT NULL,
  `expires_at` bigint(20) NOT NULL,
  PRIMARY KEY (`bucket`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_sign_in_limits` VALUES ('2cc798531eae523101b85ea9464819d61af7e13d482e1c378cf4558845828a54',1,1798873674420);
INSERT INTO `belfry_sign_in_limits` VALUES ('ac19bbea3cce590478841bddfa4a14b66573aa22bf37ecbb13be1ace8109fc20',1,1798873674356);
CREATE TABLE `belfry_sign_in_links` (
  `user_id` bigint(20) NOT NULL,
  `hash` char(64) NOT NULL,
  `expires_at` bigint(20) NOT NULL,
  PRIMARY KEY (`user_id`),
  CONSTRAINT `belfry_sign_in_links_ibfk_1` FOREIGN KEY (`user_id`) REFERENCES `belfry_users` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_sign_in_links` VALUES (1,'4f9d0418ea063a9c948c8447c5d530121d5bba49c739ddbea4381daa059d062f',1798874279088);
CREATE TABLE `belfry_sign_ins` (
  `hash` char(64) NOT NULL,
  `user_id` bigint(20) NOT NULL,
  `created_at` bigint(20) NOT NULL,
  `expires_at` bigint(20) NOT NULL,
  `ends_at` bigint(20) NOT NULL DEFAULT 0,
  PRIMARY KEY (`hash`),
  KEY `sign_ins_by_user` (`user_id`),
  CONSTRAINT `belfry_sign_ins_ibfk_1` FOREIGN KEY (`user_id`) REFERENCES `belfry_users` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_sign_ins` VALUES ('7013e4509baea9bffe564c06f9e5c59b97616a4e2ad17ccd7259369aa6ed2e07',1,1798873374419,1798916574419,0);
INSERT INTO `belfry_sign_ins` VALUES ('dbce422a429b4efea98d6df4f652e417675899e098e0b5995bcd776530aa4a6b',4,1798873379008,1798876979016,1798876979016);
CREATE TABLE `belfry_slow_checks` (
  `execution_id` bigint(20) NOT NULL,
  `job_id` bigint(20) NOT NULL,
  `slot` bigint(20) NOT NULL,
  `slow_at` bigint(20) NOT NULL,
  PRIMARY KEY (`execution_id`),
  KEY `slow_checks_time` (`slow_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_slow_checks` VALUES (463547304855810546,463547304761563671,0,1798876979593);
CREATE TABLE `belfry_tallies` (
  `hour_at` bigint(20) NOT NULL,
  `status` varchar(16) NOT NULL,
  `writer` varchar(40) NOT NULL,
  `total` bigint(20) NOT NULL,
  `kind_id` bigint(20) NOT NULL DEFAULT 0,
  PRIMARY KEY (`hour_at`,`status`,`writer`,`kind_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_tallies` VALUES (1798873200000,'FAILED','MN5LXT2ZGKOQW42PVW5GPPFQ6T',1,0);
INSERT INTO `belfry_tallies` VALUES (1798873200000,'SUCCESS','MN5LXT2ZGKOQW42PVW5GPPFQ6T',2,0);
INSERT INTO `belfry_tallies` VALUES (1798873200000,'SUCCESS','MN5LXT2ZGKOQW42PVW5GPPFQ6T',1,683330036048952);
CREATE TABLE `belfry_task_arrivals` (
  `execution_id` bigint(20) NOT NULL,
  `task_key` varbinary(255) DEFAULT NULL,
  `arrived_at` bigint(20) NOT NULL,
  `secrets` mediumblob NOT NULL,
  `task` mediumblob NOT NULL,
  PRIMARY KEY (`execution_id`),
  KEY `task_arrivals_key` (`task_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_task_arrivals` VALUES (463547344293199872,'order-2',1798873398346742,'t5WdpWPjuvJ+DGnVhSphnlop/+iNafWwNj2FqMguPqXP+jdarnLX9UXhsGuK51TtZvAZt9dNVYorMA==','{\"kind_id\":1121331110035458,\"key\":\"order-2\",\"policy\":\"{\\\"max_retries\\\":2,\\\"retry_interval\\\":10000}\",\"group\":\"orders\",\"handler\":\"ledger.post\",\"params\":\"{}\",\"actor\":\"shop\",\"key_hold\":86400000}');
CREATE TABLE `belfry_task_ids` (
  `id` int(11) NOT NULL,
  `last_block` bigint(20) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_task_ids` VALUES (1,1798873398345);
CREATE TABLE `belfry_task_keys` (
  `kind_id` bigint(20) NOT NULL,
  `task_key` varbinary(255) NOT NULL,
  `execution_id` bigint(20) NOT NULL,
  `holds_for` bigint(20) NOT NULL,
  `ended_at` bigint(20) NOT NULL,
  `check_at` bigint(20) NOT NULL,
  PRIMARY KEY (`kind_id`,`task_key`),
  KEY `task_keys_check` (`check_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_task_keys` VALUES (1121331110035458,'order-1',463547305953067009,86400000,0,1798959780336);
CREATE TABLE `belfry_task_kinds` (
  `id` bigint(20) NOT NULL,
  `job_group` varchar(128) NOT NULL,
  `folded_group` varchar(128) NOT NULL,
  `handler` varchar(128) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_task_kinds` VALUES (683330036048952,'orders','orders','demo.noop');
INSERT INTO `belfry_task_kinds` VALUES (1121331110035458,'orders','orders','ledger.post');
CREATE TABLE `belfry_tasks` (
  `execution_id` bigint(20) NOT NULL,
  `kind_id` bigint(20) NOT NULL,
  `task_key` varbinary(255) NOT NULL,
  `policy` text NOT NULL,
  `pool_id` bigint(20) NOT NULL,
  `secrets` mediumtext NOT NULL,
  PRIMARY KEY (`execution_id`),
  KEY `tasks_key` (`task_key`,`kind_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_tasks` VALUES (463547305953067009,1121331110035458,'order-1','{\"max_retries\":2,\"retry_interval\":10000}',0,'gJh7YE/oRhR26KpHTWdsRZUXafItr05H8MTUz8orlOwqgI/76B2Qf1GE8AsZ0Dczaa/SKWS28J9U4w==');
CREATE TABLE `belfry_token_counts` (
  `execution_id` bigint(20) NOT NULL,
  `attempt` int(11) NOT NULL,
  `prompt` bigint(20) NOT NULL,
  `completion` bigint(20) NOT NULL,
  PRIMARY KEY (`execution_id`,`attempt`),
  CONSTRAINT `belfry_token_counts_ibfk_1` FOREIGN KEY (`execution_id`) REFERENCES `belfry_executions` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_token_counts` VALUES (463547301357519349,1,1200,34);
CREATE TABLE `belfry_tokens` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `user_id` bigint(20) NOT NULL,
  `name` varchar(128) NOT NULL,
  `hash` char(64) NOT NULL,
  `created_at` bigint(20) NOT NULL,
  `expires_at` bigint(20) NOT NULL,
  `last_used_at` bigint(20) NOT NULL,
  `handlers` varchar(2600) NOT NULL DEFAULT '',
  `permissions` text DEFAULT NULL,
  `job_groups` mediumtext DEFAULT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `tokens_by_hash` (`hash`),
  KEY `tokens_by_user` (`user_id`),
  CONSTRAINT `belfry_tokens_ibfk_1` FOREIGN KEY (`user_id`) REFERENCES `belfry_users` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB AUTO_INCREMENT=4 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_tokens` VALUES (1,1,'deploys','dc361e79865a733d67a93f0c8a29b3b7d191789a7d39d6c7f257443b12a801d1',1798873374534,0,0,'',NULL,NULL);
INSERT INTO `belfry_tokens` VALUES (2,3,'releases','n9a0b2ea9d7988ad0d2846494e852db133d6fb01de88fba3edf383805475cdd3',1798873378660,0,0,'','[\"monitor:job:list\",\"monitor:job:run\"]',NULL);
INSERT INTO `belfry_tokens` VALUES (3,5,'resizers','999e000df180e96b6f56f4b4d6a9e97cba1993b0fc8ac81786c3914721faa873',1798873380706,0,1798873380722,'images.*',NULL,NULL);
CREATE TABLE `belfry_traceparents` (
  `execution_id` bigint(20) NOT NULL,
  `traceparent` varchar(55) NOT NULL,
  PRIMARY KEY (`execution_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_traceparents` VALUES (463547305953067009,'00-5b1e0c7a9d3f48e2a6c4b8d0f2e1a3c5-7d2c4e6f8a0b1c3d-01');
CREATE TABLE `belfry_unsealed` (
  `job_id` bigint(20) NOT NULL,
  `listing` bigint(20) NOT NULL,
  `listed_at` bigint(20) NOT NULL,
  `manual_id` bigint(20) NOT NULL,
  PRIMARY KEY (`job_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_unsealed` VALUES (463547294447667170,1,0,0);
CREATE TABLE `belfry_used_states` (
  `hash` char(64) NOT NULL,
  `expires_at` bigint(20) NOT NULL,
  PRIMARY KEY (`hash`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_used_states` VALUES ('d845987a1bda5f9d35e6b7cdc41a362e8622f2e3f2091605df43f25c82ebfeda',1798876978936);
CREATE TABLE `belfry_users` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `name` varchar(128) NOT NULL,
  `folded_name` varchar(512) NOT NULL,
  `password_hash` varchar(255) NOT NULL,
  `disabled` tinyint(1) NOT NULL,
  `created_at` bigint(20) NOT NULL,
  `last_sign_in_at` bigint(20) NOT NULL,
  `version` bigint(20) NOT NULL DEFAULT 1,
  `service_account` tinyint(1) NOT NULL DEFAULT 0,
  PRIMARY KEY (`id`),
  UNIQUE KEY `users_by_name` (`folded_name`)
) ENGINE=InnoDB AUTO_INCREMENT=6 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_users` VALUES (1,'ann','ann','$argon2id$v=19$m=7168,t=5,p=1$N0JGSU00VU00TE9ZRElESFNVNVdMWUQyN1Q$Aucci9yoFEIn3g0sw3miumSSWHLwFttIm5GYPPZxczw',0,1798873374231,1798873374419,1,0);
INSERT INTO `belfry_users` VALUES (2,'李雷','李雷','$argon2id$v=19$m=7168,t=5,p=1$WkJTM0FIS0M1RjJWTTRRSFpTVFY2NlcyWDI$CmMpA/XJ7t38rB7G7UThNBfrLz85Q1yg8DQTpWAGtHQ',0,1798873374275,0,1,0);
INSERT INTO `belfry_users` VALUES (3,'shop-ci','shop-ci','',0,1798873378650,0,1,1);
INSERT INTO `belfry_users` VALUES (4,'mei','mei','',0,1798873378956,1798873379004,1,0);
INSERT INTO `belfry_users` VALUES (5,'fleet','fleet','',0,1798873380674,0,1,1);
CREATE TABLE `belfry_worker_attempts` (
  `execution_id` bigint(20) NOT NULL,
  `attempt` int(11) NOT NULL,
  `job_id` bigint(20) NOT NULL,
  `slot` bigint(20) NOT NULL,
  `worker_id` varchar(32) NOT NULL,
  `epoch` int(11) NOT NULL,
  `given_at` bigint(20) NOT NULL,
  `timeout_at` bigint(20) NOT NULL,
  `lease_until` bigint(20) NOT NULL,
  `secrets` mediumtext NOT NULL,
  `confirmed` tinyint(1) NOT NULL DEFAULT 0,
  `lost` tinyint(1) NOT NULL DEFAULT 0,
  `told_at` bigint(20) NOT NULL DEFAULT 0,
  `last_line` bigint(20) NOT NULL DEFAULT 0,
  `log_bytes` bigint(20) NOT NULL DEFAULT 0,
  `tail_from` bigint(20) NOT NULL DEFAULT 0,
  `lines_cut` bigint(20) NOT NULL DEFAULT 0,
  PRIMARY KEY (`execution_id`,`attempt`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_worker_attempts` VALUES (463547307613391401,1,463547307559162369,0,'wJA57NUW4325UWLSNDMEDDU43BS',0,1798873380907,0,1798873680925,'4uPjXVMKYMfNOtVV00mitqvGFD9jRVWUrl/rlGH/ve2hY44nQTSH4gxklI2CovGvR7hvO3t5CqzXVg+2Dw4kOL3zyjFL',0,0,0,0,0,0,0);
CREATE TABLE `belfry_worker_handlers` (
  `digest` char(32) NOT NULL,
  `announcement` mediumtext NOT NULL,
  `served_since` bigint(20) NOT NULL,
  `announced_at` bigint(20) NOT NULL,
  PRIMARY KEY (`digest`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_worker_handlers` VALUES ('88cd6ff5d6d9f417c8b944b21dd30047','{\"key\":\"images.resize\",\"params_schema\":{\"properties\":{\"key\":{\"type\":\"string\",\"writeOnly\":true}}}}',1798873380780,1798873380780);
CREATE TABLE `belfry_workers` (
  `id` varchar(32) NOT NULL,
  `token_id` bigint(20) NOT NULL,
  `name` varchar(128) NOT NULL,
  `labels` text NOT NULL,
  `handlers` mediumtext NOT NULL,
  `concurrency` int(11) NOT NULL,
  `started_at` bigint(20) NOT NULL,
  `up_since` bigint(20) NOT NULL,
  `heard_at` bigint(20) NOT NULL,
  `alive_until` bigint(20) NOT NULL,
  `drained` tinyint(1) NOT NULL,
  `stopped` tinyint(1) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `workers_token` (`token_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `belfry_workers` VALUES ('wJA57NUW4325UWLSNDMEDDU43BS',3,'worker-1','{}','[\"88cd6ff5d6d9f417c8b944b21dd30047\"]',1,1798873380780,1798873380780,1798873380826,1798873681829,0,0);
