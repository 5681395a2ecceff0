import java.io.IOException;
import java.io.StringReader;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.postgresql.PGConnection;

/**
 * Stores a book for each line of input. The arguments are the call and the driver's options. It
 * prints the numbers that the driver gave back: ids if the call asks for them, else row counts.
 */
public final class StoreBooks {
    private static final String INSERT = "INSERT INTO book (author_id, title) VALUES (1, ?)";
    private static final String UPSERT =
        INSERT + " ON CONFLICT (title) DO UPDATE SET author_id = excluded.author_id";

    private static int[] batch(PreparedStatement insert, String[] titles) throws SQLException {
        for (String title : titles) {
            insert.setString(1, title);
            insert.addBatch();
        }
        return insert.executeBatch();
    }

    private static List<Long> ids(ResultSet rows) throws SQLException {
        List<Long> ids = new ArrayList<>();
        while (rows.next()) ids.add(rows.getLong("id"));
        return ids;
    }

    private static Object store(Connection connection, String call, String[] titles)
            throws SQLException, IOException {
        switch (call) {
            case "batch":
                return Arrays.toString(batch(connection.prepareStatement(INSERT), titles));
            case "upsert":
                return Arrays.toString(batch(connection.prepareStatement(UPSERT), titles));
            case "generated_keys": {
                PreparedStatement insert = connection.prepareStatement(INSERT, new String[] {"id"});
                batch(insert, titles);
                return ids(insert.getGeneratedKeys());
            }
            case "unnest": {
                PreparedStatement insert = connection.prepareStatement(
                    "INSERT INTO book (author_id, title) SELECT 1, unnest(?::text[]) RETURNING id");
                insert.setArray(1, connection.createArrayOf("text", titles));
                return ids(insert.executeQuery());
            }
            case "copy":
                return connection.unwrap(PGConnection.class).getCopyAPI().copyIn(
                    "COPY book (title) FROM STDIN", new StringReader(String.join("\n", titles)));
            default:
                throw new IllegalArgumentException(call);
        }
    }

    public static void main(String[] arguments) throws SQLException, IOException {
        String[] titles = new String(System.in.readAllBytes(), StandardCharsets.UTF_8).split("\n");
        String url = "jdbc:postgresql:" + System.getenv("PGDATABASE")
            + "?socketFactory=LocalSockets&sslmode=disable&gssEncMode=disable&" + arguments[1];
        String user = System.getenv("PGUSER");
        try (Connection connection = DriverManager.getConnection(url, user, "")) {
            connection.setAutoCommit(false);
            System.out.println(store(connection, arguments[0], titles));
            connection.commit();
        }
    }
}
