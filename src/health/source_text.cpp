#include "health/source_text.h"

namespace seqcache::health {
namespace {

enum class Kind { Name, String, Symbol };

struct Token {
    Kind kind;
    char* text;
};

bool is_in_name(char c) {
    return IS_HIGHBIT_SET(c) || isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.';
}

const char* after(const char* at, const char* closing) {
    const char* found = strstr(at, closing);
    return found != nullptr ? found + strlen(closing) : at + strlen(at);
}

const char* end_of_name(const char* at) {
    while (is_in_name(*at) || *at == '"') at = *at == '"' ? after(at + 1, "\"") : at + 1;
    return at;
}

// Reads the string that opens at `at`, and returns its end.
const char* read_string(const char* at, bool has_escapes, StringInfo text) {
    for (at++; *at != '\0'; at++) {
        if (*at == '\'' && *++at != '\'') break;
        if (has_escapes && *at == '\\' && at[1] != '\0') at++;
        appendStringInfoChar(text, *at);
    }
    return at;
}

pg::Vector<Token> tokens_of(const char* at) {
    pg::Vector<Token> tokens;
    StringInfoData text;
    initStringInfo(&text);
    while (*at != '\0') {
        CHECK_FOR_INTERRUPTS();
        const char* start = at;
        const bool has_escapes = pg_strncasecmp(at, "e'", 2) == 0;
        if (isspace(static_cast<unsigned char>(*at)) != 0) {
            at++;
        } else if (strncmp(at, "--", 2) == 0) {
            at = after(at, "\n");
        } else if (strncmp(at, "/*", 2) == 0) {
            at = after(at + 2, "*/");
        } else if (*at == '\'' || has_escapes) {
            resetStringInfo(&text);
            at = read_string(has_escapes ? at + 1 : at, has_escapes, &text);
            tokens.push_back({Kind::String, pstrdup(text.data)});
        } else if (is_in_name(*at) || *at == '"') {
            at = end_of_name(at);
            tokens.push_back({Kind::Name, pnstrdup(start, at - start)});
        } else {
            at += strncmp(at, "::", 2) == 0 || strncmp(at, ":=", 2) == 0 ? 2 : 1;
            tokens.push_back({Kind::Symbol, pnstrdup(start, at - start)});
        }
    }
    return tokens;
}

class Reader {
  public:
    explicit Reader(const char* source) : tokens_(tokens_of(source)) {}

    pg::Vector<TextCall> calls() const {
        check_stack_depth();
        pg::Vector<TextCall> found;
        for (int i = 0; i < tokens_.size(); i++) {
            CHECK_FOR_INTERRUPTS();
            if (is(i, Kind::String) && mentions_nextval(tokens_[i].text)) {
                for (TextCall call : Reader(tokens_[i].text).calls()) {
                    call.returned = call.returned && returns_executed(i, call.casts);
                    found.push_back(call);
                }
            } else if (is(i, Kind::Name) && is(i + 1, "(")) {
                found.push_back(call_at(i));
            }
        }
        return found;
    }

  private:
    bool exists(int i) const { return i >= 0 && i < tokens_.size(); }
    bool is(int i, Kind kind) const { return exists(i) && tokens_[i].kind == kind; }
    bool is(int i, const char* text) const {
        return exists(i) && !is(i, Kind::String) && pg_strcasecmp(tokens_[i].text, text) == 0;
    }
    bool assigns(int i) const { return is(i, ":=") || is(i, "=") || is(i, "default"); }
    int variable_after(int into) const { return into + (is(into + 1, "strict") ? 2 : 1); }

    int closing_parenthesis(int i) const {
        for (int depth = 0; exists(i); i++) {
            if (is(i, "(")) depth++;
            if (is(i, ")") && --depth == 0) break;
        }
        return i;
    }

    // What the type named at i can hold. Empty unless a value passes through it unchanged.
    std::optional<Bounds> type_at(int i) const {
        if (is(i, "smallint") || is(i, "int2")) return bounds_of(INT2OID, -1);
        if (is(i, "integer") || is(i, "int") || is(i, "int4")) return bounds_of(INT4OID, -1);
        if (is(i, "bigint") || is(i, "int8") || is(i, "numeric") || is(i, "text")) return Bounds{};
        return std::nullopt;
    }

    TextCall call_at(int name) const {
        const int argument = name + 2;
        const int after_argument = argument + (is(argument + 1, "::") ? 3 : 1);
        const bool is_literal =
            is(argument, Kind::String) && (is(after_argument, ")") || is(after_argument, ","));
        TextCall call{tokens_[name].text, is_literal ? tokens_[argument].text : nullptr, false, {}};

        // Step outwards over casts and parentheses, to the tokens on either side of the value.
        int left = name - 1;
        int right = closing_parenthesis(name + 1) + 1;
        for (;;) {
            const std::optional<Bounds> type = type_at(right + 1);
            if (type && is(right, "::")) {
                call.casts = call.casts.within(*type);
                right += 2;
            } else if (type && is(left - 1, "cast") && is(right, "as") && is(right + 2, ")")) {
                call.casts = call.casts.within(*type);
                left -= 2;
                right += 3;
            } else if (is(right, ")") && is(left, "(")) {
                left--;
                right++;
            } else if (is(right, ")") && is(left, "select") && is(left - 1, "(")) {
                left -= 2;
                right++;
            } else {
                break;
            }
        }

        if (is(left, "select") && is(right, "into") && is(variable_after(right) + 1, ";")) {
            call.returned = returns_variable(variable_after(right), call.casts);
        } else if (is(left, "select")) {
            if (is(right, "as")) right += 2;
            call.returned = !exists(is(right, ";") ? right + 1 : right);
        } else if (assigns(left) && is(right, ";")) {
            // In a declaration the type stands between the variable and its value.
            call.returned = returns_variable(type_at(left - 1) ? left - 2 : left - 1, call.casts);
        } else {
            call.returned = is(left, "return") && is(right, ";");
        }
        return call;
    }

    // Whether the string at i is a whole statement for EXECUTE, and its result is returned.
    bool returns_executed(int i, Bounds& casts) const {
        const bool is_format = is(i - 2, "format") && is(i - 1, "(") && is(i + 1, ",");
        const int into = (is_format ? closing_parenthesis(i - 1) : i) + 1;
        return is(i - (is_format ? 3 : 1), "execute") && is(into, "into") &&
               returns_variable(variable_after(into), casts);
    }

    // Whether the variable that is set at i is returned, and set nowhere else.
    bool returns_variable(int set_at, Bounds& casts) const {
        if (!is(set_at, Kind::Name)) return false;
        bool returned = false;
        for (int i = 0; i < tokens_.size(); i++) {
            if (!is(i, tokens_[set_at].text)) continue;
            casts = casts.within(type_at(i + 1).value_or(Bounds{}));
            const bool is_set = assigns(i + 1) || is(i - 1, "into") || is(i - 1, "strict");
            if (is_set && i != set_at) return false;
            if (is(i - 1, "return") && !is(i + 1, ";")) return false;
            returned = returned || is(i - 1, "return");
        }
        return returned;
    }

    pg::Vector<Token> tokens_;
};

}  // namespace

bool mentions_nextval(const char* text) {
    constexpr const char* kWord = "nextval";
    for (; *text != '\0'; text++) {
        if (pg_strncasecmp(text, kWord, strlen(kWord)) == 0) return true;
    }
    return false;
}

SourceText read_source(const char* source) {
    // Reading takes quadratic time at worst, and no generator of ids is anywhere near this long.
    constexpr Size kLongestSource = Size{32} * 1024;
    if (strlen(source) > kLongestSource) return {{}, mentions_nextval(source)};
    return {Reader(source).calls()};
}

}  // namespace seqcache::health
