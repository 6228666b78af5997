"""WordPress's goals, values and checks. The records that they name are seeded by seed.php."""

from bench.replay.tasks import Kind
from bench.replay.wordpress import scripts

KINDS = (
    Kind(
        scripts.publish_post,
        (
            'Publish a post titled "{title}" with the text "{text}"',
            "Put up a new post called {title} that says: {text}",
        ),
        ("title", "text"),
        taught=[
            ("Spring opening hours", "We open at nine from April"),
            ("A new trail map", "Pick one up at the gate"),
            ("Harvest supper", "Bring a dish to share"),
        ],
        fresh=[
            ("Closed for repairs", "The bridge reopens on Monday"),
            ("Seed swap", "Meet us in the village hall"),
            ("Notes from the coast", "The terns are back, and early"),
            ("Volunteers wanted", "Two hours a week is plenty"),
        ],
        check="""SELECT count(*) = 1 FROM wp_posts
            WHERE post_title = :title AND post_status = 'publish'
            AND instr(post_content, '>' || :text || '<')""",
        opposites=(
            'Unpublish a post titled "{title}" with the text "{text}"',
            "Take down a post called {title} that says: {text}",
        ),
        condition='Publish a post titled "{title}" with the text "{text}" next Friday',
    ),
    Kind(
        scripts.add_category,
        ('Add a category "{name}"[ under {parent}]', "Create the category {name}[ as a child of {parent}]"),
        ("name", "parent"),
        taught=[("Baking", "Food"), ("City breaks", "Travel"), ("Music", None)],
        fresh=[
            ("Crime fiction", "Books"),
            ("Herbs", "Garden"),
            ("Photography", None),
            ("Wild swimming", "Outdoors"),
        ],
        check="""SELECT count(*) = 1 FROM wp_terms term JOIN wp_term_taxonomy USING (term_id)
            LEFT JOIN wp_terms above ON above.term_id = parent
            WHERE taxonomy = 'category' AND term.name = :name AND above.name IS :parent""",
        opposites=(
            'Remove a category "{name}" under {parent}',
            "Create the category {name} as a parent of {parent}",
        ),
        condition='Add a category "{name}" under {parent} with the slug whodunits',
        missing=[{"parent": "Book"}, {"parent": "Garden tools"}, {"parent": "Hobbies"}],
    ),
    Kind(
        scripts.trash_posts,
        ("Move the posts {titles} to the trash", "Trash these posts: {titles}"),
        ("titles",),
        taught=[
            (["Packing light", "Soup season"],),
            (["Why we reread", "Choosing a tent", "Pickling at home"],),
            (["A weekend in Porto", "Poetry on the bus"],),
        ],
        fresh=[
            (["Saving tomato seeds", "Pruning apple trees", "Compost made simple"],),
            (["Night trains of Europe", "Walking the coast path"],),
            (["Ten novels for winter", "Soup season", "Sourdough for beginners", "Why we reread"],),
            (["Compost made simple", "Ten novels for winter"],),
        ],
        check="""SELECT count(*) = json_array_length(:titles) FROM wp_posts
            WHERE post_status = 'trash' AND post_title IN (SELECT value FROM json_each(:titles))""",
        opposites=("Move the posts {titles} out of the trash", "Restore these posts: {titles}"),
        condition="Move the posts {titles} to the trash if they are drafts",
        missing=[
            {"titles": ["Saving pepper seeds", "Pruning pear trees"]},
            {"titles": ["Night trains of Asia", "Packing lighter"]},
            {"titles": ["Our first year", "Meet the team"]},
        ],
    ),
    Kind(
        scripts.approve_comment,
        ("Approve the comment by {author}", "Let the comment from {author} through moderation"),
        ("author",),
        taught=[("Jonas Berg",), ("Marta Nowak",), ("Priya Nair",)],
        fresh=[("Kavya Rao",), ("Oscar Vidal",), ("Ines Duarte",), ("Liam Porter",)],
        check="SELECT comment_approved = '1' FROM wp_comments WHERE comment_author = :author",
        opposites=("Unapprove the comment by {author}", "Keep the comment from {author} in moderation"),
        condition="Approve the comment by {author} if it contains a link",
        missing=[{"author": "Kavya Raov"}, {"author": "Oscar Vidal Jr"}, {"author": "Tom Smith"}],
    ),
    Kind(
        scripts.change_author,
        ('Make {author} the author of "{title}"', "Reassign the post {title} to {author}"),
        ("title", "author"),
        taught=[
            ("Pickling at home", "Alice Moreau"),
            ("Packing light", "Emeka Obi"),
            ("Ten novels for winter", "Hugo Marin"),
        ],
        fresh=[
            ("Soup season", "Bruno Keller"),
            ("A weekend in Porto", "Farah Haddad"),
            ("Choosing a tent", "Greta Lindqvist"),
            ("Compost made simple", "Chen Wei"),
        ],
        check="""SELECT display_name = :author FROM wp_posts JOIN wp_users ON wp_users.ID = post_author
            WHERE post_title = :title AND post_type = 'post'""",
        opposites=(
            'Make sure {author} is not the author of "{title}"',
            "Reassign the post {title} away from {author}",
        ),
        condition='Make {author} the author of "{title}" unless it is published',
        missing=[{"title": "Soup season 2"}, {"author": "Farah Hadid"}, {"title": "Our first year"}],
    ),
    Kind(
        scripts.add_user,
        (
            "Add a user {login} with the email {email} and the role {role}",
            "Create a new {role} account for {email}, with the username {login}",
        ),
        ("login", "email", "role"),
        taught=[
            ("tsato", "taro@sato.example", "Editor"),
            ("umeyer", "ulla.meyer@post.example", "Contributor"),
            ("vpetrov", "vp@mail.example", "Author"),
        ],
        fresh=[
            ("wclarke", "will@clarke.example", "Author"),
            ("xlopez", "ximena.l@mail.example", "Editor"),
            ("yilmaz", "deniz@post.example", "Subscriber"),
            ("zkhan", "zara7@north.example", "Contributor"),
        ],
        check="""SELECT instr(meta_value, lower(:role)) FROM wp_users JOIN wp_usermeta ON user_id = ID
            WHERE user_login = :login AND user_email = :email AND meta_key = 'wp_capabilities'""",
        opposites=(
            "Delete a user {login} with the email {email} and the role {role}",
            "Close the {role} account for {email}, with the username {login}",
        ),
        condition="Add a user {login} with the email {email} and the role {role} once they have paid",
        missing=[{"role": "Co-author"}, {"role": "Chief Editor"}, {"role": "Moderator"}],
    ),
    Kind(
        scripts.set_tagline,
        ('Set the tagline of the site to "{tagline}"', "Change our tagline to {tagline}"),
        ("tagline",),
        taught=[("Notes from the open air",), ("Slow living, written down",), ("A journal of small things",)],
        fresh=[
            ("Stories from the back garden",),
            ("Walk, cook, read",),
            ("Since 2009",),
            ("Made by many hands",),
        ],
        check="SELECT option_value = :tagline FROM wp_options WHERE option_name = 'blogdescription'",
        opposites=('Clear the tagline of the site, "{tagline}"', "Change our tagline from {tagline}"),
        condition='Set the tagline of the site to "{tagline}" in capital letters',
    ),
    Kind(
        scripts.find_email,
        ("What is the email address of the user {login}?", "Look up the email of {login}"),
        ("login",),
        taught=[("amoreau",), ("cwei",), ("hmarin",)],
        fresh=[("bkeller",), ("fhaddad",), ("eobi",), ("glindqvist",)],
        check="SELECT user_email FROM wp_users WHERE user_login = :login",
        opposites=("What is the role of the user {login}?", "Remove the email of {login}"),
        condition="What was the email address of the user {login} last year?",
        missing=[{"login": "keller"}, {"login": "fhaddad2"}, {"login": "tsmith"}],
        is_question=True,
    ),
)
