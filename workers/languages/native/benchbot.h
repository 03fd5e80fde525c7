/* What the generated harness needs in order to keep results alive and to spell them, in C or C++. */
#pragma GCC system_header
#include <stdio.h>
#include <string.h>

#ifdef __cplusplus
#define BENCHBOT_EXPORT extern "C"
#else
#define BENCHBOT_EXPORT
#endif

BENCHBOT_EXPORT void benchbot_write(const char *text, size_t length);
static long long benchbot_case;

#define BENCHBOT_KEEP_VOID(call) do { call; __asm__ volatile("" : : : "memory"); } while (0)
#define BENCHBOT_PRINT(...) do { char text[80]; benchbot_write(text, snprintf(text, sizeof text, __VA_ARGS__)); } while (0)

static __inline__ void benchbot_text(const char *text) { benchbot_write(text, strlen(text)); }
static __inline__ void benchbot_signed(long long value) { BENCHBOT_PRINT("%lld", value); }
static __inline__ void benchbot_unsigned(unsigned long long value) { BENCHBOT_PRINT("%llu", value); }

/* Enough digits to tell any two values apart, with a point so that a tolerance knows it for a float. */
static __inline__ void benchbot_double(double value) {
    unsigned long long bits;
    memcpy(&bits, &value, sizeof bits);
    if ((bits << 1) > 0xffe0000000000000ULL) BENCHBOT_PRINT("nan(%llx)", bits);
    else BENCHBOT_PRINT("%#.17g", value);
}
static __inline__ void benchbot_long_double(long double value) { BENCHBOT_PRINT("%#.36Lg", value); }

static __inline__ void benchbot_string(const char *bytes, size_t length) {
    size_t at;
    benchbot_text("\"");
    for (at = 0; at < length; at++) {
        unsigned char byte = (unsigned char)bytes[at];
        if (byte < ' ' || byte > '~' || byte == '"' || byte == '\\') BENCHBOT_PRINT("\\x%02x", byte);
        else benchbot_write(bytes + at, 1);
    }
    benchbot_text("\"");
}

#ifndef __cplusplus

#define BENCHBOT_AUTO __auto_type
#define BENCHBOT_PLAIN(type) type
/* Floats go through memory; asking for an integer register would add two moves to every call. */
#define BENCHBOT_IN_REGISTER(value) (sizeof(value) <= sizeof(long) && __builtin_classify_type(value) <= 5)
#define BENCHBOT_AS_WORD(value) __builtin_choose_expr(BENCHBOT_IN_REGISTER(value), value, benchbot_spare)
#define BENCHBOT_HIDE(value) do { long benchbot_spare = 0; \
    if (BENCHBOT_IN_REGISTER(value)) __asm__ volatile("" : "+r"(BENCHBOT_AS_WORD(value))); \
    else __asm__ volatile("" : "+m"(value)); } while (0)
#define BENCHBOT_KEEP(call) do { __auto_type benchbot_result = (call); long benchbot_spare = 0; \
    if (BENCHBOT_IN_REGISTER(benchbot_result)) __asm__ volatile("" : : "r"(BENCHBOT_AS_WORD(benchbot_result)) : "memory"); \
    else __asm__ volatile("" : : "m"(benchbot_result) : "memory"); } while (0)

#define BENCHBOT_SPELL(name, type, spelling) \
    static __inline__ void benchbot_as_##name(const void *at) { type value; memcpy(&value, at, sizeof value); benchbot_text("="); spelling; }
BENCHBOT_SPELL(bool, _Bool, benchbot_text(value ? "true" : "false"))
BENCHBOT_SPELL(char, char, benchbot_signed(value))
BENCHBOT_SPELL(i8, signed char, benchbot_signed(value))
BENCHBOT_SPELL(i16, short, benchbot_signed(value))
BENCHBOT_SPELL(i32, int, benchbot_signed(value))
BENCHBOT_SPELL(i64, long long, benchbot_signed(value))
BENCHBOT_SPELL(u8, unsigned char, benchbot_unsigned(value))
BENCHBOT_SPELL(u16, unsigned short, benchbot_unsigned(value))
BENCHBOT_SPELL(u32, unsigned, benchbot_unsigned(value))
BENCHBOT_SPELL(u64, unsigned long long, benchbot_unsigned(value))
BENCHBOT_SPELL(f32, float, benchbot_double(value))
BENCHBOT_SPELL(f64, double, benchbot_double(value))
BENCHBOT_SPELL(f80, long double, benchbot_long_double(value))
BENCHBOT_SPELL(string, const char *, value ? benchbot_string(value, strlen(value)) : benchbot_text("NULL"))
BENCHBOT_SPELL(bytes, benchbot_bytes, benchbot_string((const char *)value.data, value.size))
static __inline__ void benchbot_as_unknown(const void *at) { (void)at; benchbot_text("?"); }

/* A plain char * is often a buffer with no terminator, so only const char * counts as a string. */
#define BENCHBOT_OUTPUT(call) do { __auto_type benchbot_result = (call); _Generic(benchbot_result, \
    _Bool: benchbot_as_bool, char: benchbot_as_char, signed char: benchbot_as_i8, short: benchbot_as_i16, \
    int: benchbot_as_i32, long: benchbot_as_i64, long long: benchbot_as_i64, unsigned char: benchbot_as_u8, \
    unsigned short: benchbot_as_u16, unsigned: benchbot_as_u32, unsigned long: benchbot_as_u64, \
    unsigned long long: benchbot_as_u64, float: benchbot_as_f32, double: benchbot_as_f64, \
    long double: benchbot_as_f80, const char *: benchbot_as_string, benchbot_bytes: benchbot_as_bytes, \
    default: benchbot_as_unknown)(&benchbot_result); } while (0)
#define BENCHBOT_OUTPUT_VOID(call) do { call; benchbot_text("?"); } while (0)

#else

#include <exception>
#include <type_traits>
#include <utility>

#define BENCHBOT_AUTO auto
#define BENCHBOT_PLAIN(type) std::decay_t<type>
#define BENCHBOT_HIDE(value) benchbot::hide(value)
#define BENCHBOT_KEEP(call) ((call), benchbot::Keep{})
#define BENCHBOT_OUTPUT(call) benchbot::output([&]() -> decltype(auto) { return call; })
#define BENCHBOT_OUTPUT_VOID BENCHBOT_OUTPUT

namespace benchbot {

template <class T> constexpr bool in_register =
    (std::is_integral_v<T> || std::is_pointer_v<T>) && sizeof(T) <= sizeof(long);

template <class T> __attribute__((always_inline)) inline void hide(T &value) {
    if constexpr (in_register<T>) __asm__ volatile("" : "+r"(value));
    else __asm__ volatile("" : "+m"(value));
}

/* A comma operator, because a void call may stand before one but cannot be an argument. */
struct Keep {
    __attribute__((always_inline)) ~Keep() { __asm__ volatile("" : : : "memory"); }
    template <class T> __attribute__((always_inline)) friend void operator,(const T &value, const Keep &) {
        if constexpr (in_register<T>) __asm__ volatile("" : : "r"(value) : "memory");
        else __asm__ volatile("" : : "m"(value) : "memory");
    }
};

#define BENCHBOT_TRAIT(name, ...) \
    template <class T, class = void> constexpr bool name = false; \
    template <class T> constexpr bool name<T, std::void_t<__VA_ARGS__>> = true;
BENCHBOT_TRAIT(is_string, typename T::traits_type, std::enable_if_t<sizeof(*std::declval<T>().data()) == 1>)
BENCHBOT_TRAIT(is_range, typename T::value_type, decltype(std::declval<const T &>().begin()))
BENCHBOT_TRAIT(is_hashed, typename T::hasher)
BENCHBOT_TRAIT(is_optional, decltype(std::declval<T>().has_value()), decltype(*std::declval<T>()))
BENCHBOT_TRAIT(is_tuple, decltype(std::tuple_size<T>::value))

template <class T> constexpr bool comparable();
template <class T, size_t... At> constexpr bool members_comparable(std::index_sequence<At...>) {
    return (comparable<std::decay_t<std::tuple_element_t<At, T>>>() && ...);
}
template <class T> constexpr bool comparable() {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) return sizeof(T) <= 8 || std::is_floating_point_v<T>;
    else if constexpr (is_string<T> || std::is_same_v<T, const char *> || std::is_same_v<T, benchbot_bytes>) return true;
    /* A hash table's order may change with no change of content. */
    else if constexpr (is_hashed<T>) return false;
    else if constexpr (is_range<T> || is_optional<T>) {
        if constexpr (std::is_same_v<typename T::value_type, T>) return false;
        else return comparable<std::decay_t<typename T::value_type>>();
    } else if constexpr (is_tuple<T>) return members_comparable<T>(std::make_index_sequence<std::tuple_size<T>::value>{});
    else return false;
}

template <class T> void spell(const T &value);
template <class T, size_t... At> void spell_members(const T &value, std::index_sequence<At...>) {
    using std::get;
    ((benchbot_text(At ? ", " : "("), spell(get<At>(value))), ...);
    benchbot_text(")");
}
template <class T> void spell(const T &value) {
    if constexpr (std::is_same_v<T, bool>) benchbot_text(value ? "true" : "false");
    else if constexpr (std::is_same_v<T, long double>) benchbot_long_double(value);
    else if constexpr (std::is_floating_point_v<T>) benchbot_double(value);
    else if constexpr (std::is_unsigned_v<T>) benchbot_unsigned(value);
    else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) benchbot_signed((long long)value);
    else if constexpr (std::is_same_v<T, const char *>) value ? benchbot_string(value, strlen(value)) : benchbot_text("NULL");
    else if constexpr (std::is_same_v<T, benchbot_bytes>) benchbot_string((const char *)value.data, value.size);
    else if constexpr (is_string<T>) benchbot_string((const char *)value.data(), value.size());
    else if constexpr (is_optional<T>) value.has_value() ? spell(*value) : benchbot_text("none");
    else if constexpr (is_range<T>) {
        const char *separator = "";
        benchbot_text("[");
        for (const typename T::value_type &item : value) benchbot_text(std::exchange(separator, ", ")), spell(item);
        benchbot_text("]");
    } else spell_members(value, std::make_index_sequence<std::tuple_size<T>::value>{});
}

template <class Call> void output_result(Call call) {
    if constexpr (comparable<std::decay_t<decltype(call())>>()) {
        auto &&result = call();
        benchbot_text("=");
        spell<std::decay_t<decltype(result)>>(result);
    } else {
        (void)call();
        benchbot_text("?");
    }
}

template <class Call> void output(Call call) {
#ifdef __cpp_exceptions
    try {
        output_result(call);
    } catch (const std::exception &error) {
        benchbot_text("!exception: ");
        benchbot_string(error.what(), strlen(error.what()));
    } catch (...) {
        benchbot_text("!exception");
    }
#else
    output_result(call);
#endif
}

}

#endif
