<?php
// Nothing reaches beyond this machine, and nothing runs in the background.
$wgPingback = false;
$wgUseInstantCommons = false;
$wgEnableEmail = false;
$wgJobRunRate = 0;
// Everyone has the same address here, and blocking a user must not block it.
$wgPutIPinRC = false;

// No cache may outlive the database, which is put back after every run.
$wgMainCacheType = CACHE_NONE;
$wgParserCacheType = CACHE_NONE;
$wgCachePages = false;
$wgSessionCacheType = CACHE_DB;
$wgRateLimits = [];

$wgCacheDirectory = getenv('SITE_FOLDER') . '/cache';
$wgUploadDirectory = getenv('SITE_FOLDER') . '/images';
