# Makes Redmine's database, seeds it and serves it. One process does all three, as Rails is slow to load.
require "webrick" # First, since Redmine then hides the gems that it does not list.
webrick = Gem.loaded_specs["webrick"]&.full_require_paths || []
require "/usr/share/redmine/config/environment"
$LOAD_PATH.concat(webrick)

ActiveRecord::Migration.verbose = false
ActiveRecord::Base.connection.execute("PRAGMA synchronous = OFF")
ActiveRecord::Base.connection.migration_context.migrate
ActiveRecord::Base.descendants.each(&:reset_column_information)
Redmine::DefaultData::Loader.load("en")
ActionMailer::Base.perform_deliveries = false
Setting.notified_events = []
Setting.gravatar_enabled = "0"

admin = User.current = User.find_by!(login: "admin")
admin.update!(password: ENV["SITE_PASSWORD"], must_change_passwd: false)

users = [
  "Alice Moreau", "Bruno Keller", "Chen Wei", "Dana Whitfield", "Emeka Obi", "Farah Haddad", "Greta Lindqvist",
  "Hugo Marin", "Ines Duarte", "Jonas Berg", "Kavya Rao", "Liam Porter", "Marta Nowak", "Noor Aziz"
].map do |name|
  first, last = name.split
  login = (first[0] + last).downcase
  User.create!(login: login, firstname: first, lastname: last, mail: "#{login}@example.org")
end
team = users.first(7)

subjects = {
  "Web Shop" => ["Cart total ignores discounts", "Checkout button overlaps footer", "Add gift wrapping"],
  "Mobile App" => ["Crash when rotating the screen", "Push alerts arrive twice", "Support dark mode"],
  "Billing" => ["Invoice PDF lacks the VAT number", "Refunds round the wrong way", "Export payments as CSV"],
  "Data Warehouse" => ["Nightly import times out", "Duplicate customer rows", "Archive old partitions"],
  "Intranet" => ["Staff directory is out of date", "Holiday calendar shows last year", "Single sign-on"],
  "Help Desk" => ["Attachments vanish from replies", "Queue counter is stuck", "Canned responses"],
  "Public API" => ["Rate limit header is missing", "Pagination skips an item", "Document webhooks"]
}
subjects.each_with_index do |(name, titles), place|
  project = Project.create!(name: name, identifier: name.parameterize)
  team.each { |user| Member.create!(project: project, user: user, roles: [Role.find_by!(name: "Developer")]) }
  %w[1.0 1.1 2.0 2.1].each { |number| Version.create!(project: project, name: "Release #{number}") }
  titles.each_with_index do |title, row|
    Issue.create!(
      project: project, subject: title, description: "Reported by a customer.", start_date: "2024-03-04",
      tracker: Tracker.find_by!(name: row < 2 ? "Bug" : "Feature"),
      author: team[(place + row + 3) % team.size], assigned_to: team[(place * 3 + row) % team.size]
    )
  end
end
ActiveRecord::Base.clear_active_connections!

Rack::Handler::WEBrick.run(
  Rack::Static.new(
    Rails.application,
    root: "public", urls: %w[/images /javascripts /stylesheets /favicon.ico], cache_control: "max-age=3600"
  ),
  Host: "127.0.0.1", Port: URI(ENV["SITE_URL"]).port, AccessLog: [],
  AcceptCallback: ->(socket) { socket.setsockopt(:TCP, :NODELAY, true) }
)
