<?php
// Seeds the wiki with users, and with pages that two of them have edited.
use MediaWiki\MediaWikiServices;

require getenv('MW_INSTALL_PATH') . '/maintenance/Maintenance.php';

class Seed extends Maintenance {
    public function execute() {
        $names = ['Amoreau', 'Bkeller', 'Chen Wei', 'Dana W', 'Emeka', 'Fhaddad', 'Greta L', 'Hmarin'];
        $users = array_map([User::class, 'createNew'], $names);
        $titles = [
            'Travel policy', 'Onboarding', 'Office map', 'Release checklist', 'Holiday calendar', 'Expense claims',
            'Style guide', 'Fire drill', 'Printer setup', 'Meeting rooms', 'Parking', 'Security basics',
        ];
        foreach ($titles as $place => $title) {
            $this->save($title, "This page is about '''$title'''.", $users[$place % 8]);
            $this->save($title, "This page is about '''$title'''. Keep it short.", $users[($place + 3) % 8]);
            $this->save("Talk:$title", 'Discuss the page here.', $users[0]);
        }
        $this->save('Main Page', 'Welcome to the staff handbook.', $users[0]);
    }

    private function save($title, $text, $user) {
        $page = MediaWikiServices::getInstance()->getWikiPageFactory()->newFromTitle(Title::newFromText($title));
        $page->doUserEditContent(new WikitextContent($text), $user, '');
    }
}

$maintClass = Seed::class;
require RUN_MAINTENANCE_IF_MAIN;
