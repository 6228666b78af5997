<?php
// Turns off all that would reach beyond this machine: requests, mail, update checks, feeds and avatars.
add_filter('pre_http_request', fn() => new WP_Error('offline', 'This site makes no requests.'));
add_filter('pre_wp_mail', '__return_true');
add_filter('pre_option_show_avatars', '__return_zero');
add_filter('pre_get_avatar_data', fn($avatar) => ['url' => ''] + $avatar);
add_filter('should_load_remote_block_patterns', '__return_false');
add_filter('translations_api', fn() => ['translations' => []]);
add_action('init', function () {
    foreach (['core', 'plugins', 'themes'] as $part) {
        remove_action('admin_init', "_maybe_update_$part");
    }
});
add_action('wp_dashboard_setup', fn() => remove_meta_box('dashboard_primary', 'dashboard', 'side'));
