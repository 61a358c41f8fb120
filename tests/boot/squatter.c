/* A UEFI program that plays a firmware which uses the kernel's memory, and then fails to boot. */
#include <efi.h>

EFI_STATUS efi_main(EFI_HANDLE self, EFI_SYSTEM_TABLE *firmware);

EFI_STATUS efi_main(EFI_HANDLE self, EFI_SYSTEM_TABLE *firmware)
{
    EFI_PHYSICAL_ADDRESS address = 0x104000;
    (void)self;
    firmware->BootServices->AllocatePages(AllocateAddress, EfiBootServicesData, 1, &address);
    return EFI_NOT_FOUND;
}
