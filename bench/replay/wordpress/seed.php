<?php
// Installs WordPress, and seeds it.
define('WP_INSTALLING', true);
$_SERVER['HTTP_HOST'] = parse_url(getenv('SITE_URL'), PHP_URL_HOST);
require getenv('SITE_FOLDER') . '/site/wp-load.php';
require ABSPATH . 'wp-admin/includes/upgrade.php';

wp_install('Field Notes', 'admin', 'admin@example.org', false, '', getenv('SITE_PASSWORD'));
wp_set_current_user(1);
// As for anyone who has used the editor before.
update_user_meta(1, 'wp_persisted_preferences', [
    'core/edit-post' => ['welcomeGuide' => false, 'isComplementaryAreaVisible' => true],
    '_modified' => '2024-01-01T00:00:00.000Z',
]);

$people = [
    'Alice Moreau' => 'alice@moreau.example', 'Bruno Keller' => 'bk@post.example',
    'Chen Wei' => 'wei.chen@mail.example', 'Dana Whitfield' => 'dana.w@post.example',
    'Emeka Obi' => 'emeka@obi.example', 'Farah Haddad' => 'farah88@mail.example',
    'Greta Lindqvist' => 'greta@north.example', 'Hugo Marin' => 'hugo.m@post.example',
];
$authors = [];
foreach ($people as $name => $email) {
    [$first, $last] = explode(' ', $name);
    $authors[] = wp_insert_user([
        'user_login' => strtolower($first[0] . $last), 'user_email' => $email, 'role' => 'author',
        'user_pass' => wp_generate_password(), 'first_name' => $first, 'last_name' => $last,
    ]);
}

$categories = array_map('wp_create_category', ['Travel', 'Food', 'Garden', 'Books', 'Outdoors']);
$titles = [
    'A weekend in Porto', 'Sourdough for beginners', 'Pruning apple trees', 'Ten novels for winter',
    'Walking the coast path', 'Night trains of Europe', 'Pickling at home', 'Compost made simple',
    'Why we reread', 'Choosing a tent', 'Packing light', 'Soup season', 'Saving tomato seeds', 'Poetry on the bus',
];
$commenters = [
    'Ines Duarte', 'Jonas Berg', 'Kavya Rao', 'Liam Porter', 'Marta Nowak', 'Noor Aziz', 'Oscar Vidal', 'Priya Nair',
];
foreach ($titles as $place => $title) {
    $date = sprintf('2024-03-%02d 09:00:00', $place + 1);
    $post = wp_insert_post([
        'post_title' => $title, 'post_content' => "Some notes on this subject.", 'post_status' => 'publish',
        'post_author' => $authors[$place % 8], 'post_category' => [$categories[$place % 5]], 'post_date' => $date,
    ]);
    if (isset($commenters[$place])) {
        wp_insert_comment([
            'comment_post_ID' => $post, 'comment_author' => $commenters[$place], 'comment_approved' => 0,
            'comment_author_email' => "reader$place@example.org", 'comment_content' => 'Thank you for this.',
            'comment_date' => $date,
        ]);
    }
}
