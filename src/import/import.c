#include "import/import.h"

#include "derive/zoom/build.h"
#include "import/inputs.h"
#include "store/output.h"

static struct error *import_all(void *list, sqlite3 *db)
{
    TRY(input_list_import(list, IMPORT_FOR_SQL, db));
    return zoom_derive(db);
}

struct error *import_files(const char *path, char *const *paths, size_t count)
{
    AUTO(input_list_free) struct input_list list = {0};
    TRY(input_list_make(paths, count, path, &list));
    return output_make(path, (struct output_content){import_all, &list});
}
