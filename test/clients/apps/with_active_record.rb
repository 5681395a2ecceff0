require "active_record"
require "json"

call, titles = ARGV[0], JSON.parse($stdin.read)
ActiveRecord::Base.establish_connection(adapter: "postgresql", prepared_statements: false)
ActiveRecord::Migration.verbose = false
ActiveRecord::Base.pluralize_table_names = false

ActiveRecord::Schema.define do
  create_table :author
  create_table :book do |t|
    t.references :author, null: false, foreign_key: true
    t.string :title
    t.timestamps
  end
end

class Author < ActiveRecord::Base; end
class Book < ActiveRecord::Base; end

author, now = Author.create!, Time.now
rows = titles.map { |title| {author_id: author.id, title: title, created_at: now, updated_at: now} }
books = Book.public_send(call, rows)
puts JSON.generate(books.map { |book| book["id"] })
