/* sqlite3ext.h does this with macros, for which every module would have to be compiled twice. When
 * the extension fails to link for want of a sqlite3_ function, add that function here. */
#include "extension/host.h"

#define SQLITE_CORE /* the table of routines, without the macros */
#include <sqlite3ext.h>

static const sqlite3_api_routines *host;

void host_adopt(const sqlite3_api_routines *routines)
{
    host = routines;
}

typedef sqlite3_stmt statement;
typedef sqlite3_context context;
typedef void releaser(void *);
typedef void row_step(context *, int, sqlite3_value **);
typedef void group_end(context *);
typedef int row_reader(void *, int, char **, char **);

// NOLINTBEGIN(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)
#define PASS(type, name, parameters, ...)                                                          \
    type sqlite3_##name parameters                                                                 \
    {                                                                                              \
        return host->name(__VA_ARGS__);                                                            \
    }
#define PASS_VOID(name, parameters, ...)                                                           \
    void sqlite3_##name parameters                                                                 \
    {                                                                                              \
        host->name(__VA_ARGS__);                                                                   \
    }

// clang-format off
PASS(int, libversion_number, (void))
PASS(int, sleep, (int ms), ms)
PASS_VOID(free, (void *memory), memory)

PASS(int, open, (const char *path, sqlite3 **db), path, db)
PASS(int, open_v2, (const char *path, sqlite3 **db, int flags, const char *vfs),
     path, db, flags, vfs)
PASS(int, close_v2, (sqlite3 *db), db)
PASS(int, busy_timeout, (sqlite3 *db, int ms), db, ms)
PASS(const char *, db_filename, (sqlite3 *db, const char *schema), db, schema)
PASS(int, db_readonly, (sqlite3 *db, const char *schema), db, schema)
PASS(int, errcode, (sqlite3 *db), db)
PASS(const char *, errmsg, (sqlite3 *db), db)
PASS(int, system_errno, (sqlite3 *db), db)
PASS(int, exec, (sqlite3 *db, const char *sql, row_reader *read, void *data, char **message),
     db, sql, read, data, message)
PASS(int, file_control, (sqlite3 *db, const char *schema, int code, void *data),
     db, schema, code, data)
PASS(int, wal_checkpoint_v2, (sqlite3 *db, const char *schema, int mode, int *size, int *done),
     db, schema, mode, size, done)
PASS(sqlite3_backup *, backup_init,
     (sqlite3 *to, const char *to_schema, sqlite3 *from, const char *from_schema),
     to, to_schema, from, from_schema)
PASS(int, backup_step, (sqlite3_backup *backup, int pages), backup, pages)
PASS(int, backup_finish, (sqlite3_backup *backup), backup)

PASS(int, create_module, (sqlite3 *db, const char *name, const sqlite3_module *module, void *data),
     db, name, module, data)
PASS(int, declare_vtab, (sqlite3 *db, const char *sql), db, sql)
PASS(int, create_function,
     (sqlite3 *db, const char *name, int count, int flags, void *data, row_step *call,
      row_step *step, group_end *end),
     db, name, count, flags, data, call, step, end)

PASS(int, prepare_v2, (sqlite3 *db, const char *sql, int size, statement **row, const char **rest),
     db, sql, size, row, rest)
PASS(int, step, (statement *row), row)
PASS(int, reset, (statement *row), row)
PASS(int, finalize, (statement *row), row)
PASS(sqlite3 *, db_handle, (statement *row), row)
PASS(int, bind_double, (statement *row, int at, double value), row, at, value)
PASS(int, bind_int, (statement *row, int at, int value), row, at, value)
PASS(int, bind_int64, (statement *row, int at, sqlite3_int64 value), row, at, value)
PASS(int, bind_null, (statement *row, int at), row, at)
PASS(int, bind_pointer, (statement *s, int i, void *pointer, const char *type, releaser *release),
     s, i, pointer, type, release)
PASS(int, bind_text, (statement *row, int at, const char *text, int size, releaser *release),
     row, at, text, size, release)
PASS(int, bind_value, (statement *row, int at, const sqlite3_value *value), row, at, value)
PASS(const void *, column_blob, (statement *row, int at), row, at)
PASS(int, column_bytes, (statement *row, int at), row, at)
PASS(int, column_count, (statement *row), row)
PASS(double, column_double, (statement *row, int at), row, at)
PASS(int, column_int, (statement *row, int at), row, at)
PASS(sqlite3_int64, column_int64, (statement *row, int at), row, at)
PASS(const char *, column_name, (statement *row, int at), row, at)
PASS(const unsigned char *, column_text, (statement *row, int at), row, at)
PASS(int, column_type, (statement *row, int at), row, at)
PASS(sqlite3_value *, column_value, (statement *row, int at), row, at)

PASS(int, value_bytes, (sqlite3_value *value), value)
PASS(double, value_double, (sqlite3_value *value), value)
PASS(int, value_int, (sqlite3_value *value), value)
PASS(sqlite3_int64, value_int64, (sqlite3_value *value), value)
PASS(int, value_numeric_type, (sqlite3_value *value), value)
PASS(const unsigned char *, value_text, (sqlite3_value *value), value)
PASS(void *, value_pointer, (sqlite3_value *v, const char *type), v, type)
PASS(int, value_type, (sqlite3_value *value), value)

PASS(void *, aggregate_context, (context *call, int size), call, size)
PASS(sqlite3 *, context_db_handle, (context *call), call)
PASS(void *, get_auxdata, (context *call, int at), call, at)
PASS_VOID(set_auxdata, (context *call, int at, void *data, releaser *release),
          call, at, data, release)
PASS(void *, user_data, (context *call), call)
PASS_VOID(result_double, (context *call, double value), call, value)
PASS_VOID(result_error, (context *call, const char *text, int size), call, text, size)
PASS_VOID(result_error_code, (context *c, int code), c, code)
PASS_VOID(result_int, (context *call, int value), call, value)
PASS_VOID(result_int64, (context *call, sqlite3_int64 value), call, value)
PASS_VOID(result_null, (context *call), call)
PASS_VOID(result_text, (context *call, const char *text, int size, releaser *release),
          call, text, size, release)
PASS_VOID(result_value, (context *call, sqlite3_value *value), call, value)
// clang-format on

char *sqlite3_mprintf(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *text = host->vmprintf(format, values);
    va_end(values);
    return text;
}

/* Only for the options that are switches, which are all that tare sets. */
int sqlite3_db_config(sqlite3 *db, int option, ...)
{
    va_list values;
    va_start(values, option);
    int is_on = va_arg(values, int), *result = va_arg(values, int *);
    va_end(values);
    return host->db_config(db, option, is_on, result);
}
// NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)
